import os

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_downloads(tmp_path_factory):
    """Tests use an empty cache and never reach the network; HATEZOO_DATA still serves corpora."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HATEZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HATEZOO_OFFLINE", "1")
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("huggingface")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield
