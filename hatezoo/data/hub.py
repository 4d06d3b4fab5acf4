"""Files of pretrained models, from Hugging Face's cache or its hub."""

from pathlib import Path

from hatezoo.errors import UnavailableError

_PROBE_SECONDS = 10


def hub_file(repository: str, name: str, advice: str, download: bool = True) -> Path:
    """The local copy of one file. `advice` ends the error when it cannot be had."""
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(repository, name)
    if isinstance(cached, str):
        return Path(cached)
    problem = (
        f"{repository}'s {name} is not in Hugging Face's cache and cannot be downloaded. {advice}"
    )
    if not download:
        raise UnavailableError(problem)
    try:
        # A download retries at length when there is no network, and this asks only once.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, name), timeout=_PROBE_SECONDS)
        return Path(hub.hf_hub_download(repository, name))
    except Exception as error:  # The hub's HTTP library, and so its errors, vary by release.
        raise UnavailableError(problem) from error
