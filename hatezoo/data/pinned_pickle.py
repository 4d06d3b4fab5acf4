"""Opening a pickle that an author published. A pickle can run code, so only known bytes are."""

import hashlib
import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from hatezoo.data.cache import RemoteFile
from hatezoo.errors import HatezooError

# The names are NumPy 1's. NumPy 2 made the first private, so an array is asked for it.
_ADMITTED = {
    ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ADMITTED:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of an array")
        return _ADMITTED[module, name]


def read_pinned_pickle(path: Path, published: RemoteFile) -> Any:
    """The plain data and arrays in `path`, which must be a true copy of `published`."""
    try:
        # Read once, so that the file cannot change between the check and its use.
        content = path.read_bytes()
    except OSError as error:
        raise HatezooError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if hashlib.sha256(content).hexdigest() != published.sha256:
        raise HatezooError(
            f"{path} is not the published {published.name}, and no other pickle is opened. "
            f"Download it from {published.url}."
        )
    try:
        return _ArraysOnly(io.BytesIO(content)).load()
    except pickle.UnpicklingError as error:
        raise HatezooError(f"{path} cannot be opened ({error}). Update hatezoo.") from error
