"""`hatezoo serve`: score posts over HTTP."""

import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import open_model
from hatezoo.errors import HatezooError

_EXTRA = ("fastapi", "httptools", "prometheus_client", "pyjson5", "uvicorn")


def serve(
    model: options.SavedModel = None,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="NUMBER", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    threshold: options.Threshold = None,
    drop_unsupported_attributes: Annotated[
        bool,
        typer.Option(
            "--drop-unsupported-attributes",
            help="Leave out Perspective's attributes that the model lacks, such as SPAM, and "
            "score the rest, instead of refusing the request.",
        ),
    ] = False,
    workers: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", help="Processes to answer in. Each uses a core, and its own memory."
        ),
    ] = 1,
) -> None:
    """Score posts over HTTP, and on a web page.

    Also answers requests for the Perspective API. To ask callers for a key, put it in the
    environment variable HATEZOO_API_KEY.
    """
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise HatezooError(
            f"The service needs {', '.join(missing)}. In your clone of hatezoo, run: "
            'pip install ".[serve]"'
        )
    from hatezoo.serving import server

    key = server.key_from_environment()
    with server.listen(host, port) as listener:
        scorer = open_model(model, threshold=threshold)
        source, drop = _source(model), drop_unsupported_attributes
        server.run(scorer, listener, key, workers, drop_unsupported=drop, source=source)


def _source(model: str | None) -> dict[str, str]:
    """The name and hash of a model's file. Its folder is left out, as anyone may ask for them."""
    from hatezoo.registry import PRESETS

    path = Path(model).expanduser() if model else PRESETS["default"]
    if model in PRESETS and not path.is_file():
        path = PRESETS[model]
    with path.open("rb") as file:
        return {"name": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
