"""Errors and warnings that a user can act on."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack

# The libraries that the small install leaves out.
_FULL_INSTALL_ONLY = ("tensorflow", "keras", "tf2onnx", "gensim", "huggingface_hub")
_INSTALLABLE_ALONE = ("matplotlib", "pandas", "pyarrow", "safetensors", "tokenizers")


class HatezooError(ValueError):
    """A user error: a bad argument or input. The message is one line, and says what to do."""


class UnavailableError(HatezooError):
    """A corpus, lexicon or vector file is not on this machine and cannot be downloaded."""


class MissingLibraryError(HatezooError, ModuleNotFoundError):
    """The operation needs a library that the small install leaves out."""


class HatezooWarning(UserWarning):
    """Something the user should know about, which does not stop the work."""


class StandInWarning(HatezooWarning):
    """A resource that a paper used is unavailable, so a named substitute is used."""


def warn(message: str, category: type[HatezooWarning] = HatezooWarning) -> None:
    """Issue a warning, at the line of the user's program that called hatezoo."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    ours = takewhile(lambda name: name.startswith(("hatezoo.", "contextlib")), modules)
    warnings.warn(message, category, stacklevel=len(list(ours)) + 1)


def unknown_choice(kind: str, given: object, choices: Iterable[object]) -> HatezooError:
    """The error for a name that is not among `choices`, which it lists."""
    names = [str(choice) for choice in choices]
    closest = get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {closest[0]!r}?" if closest else ""
    return HatezooError(f"Unknown {kind} {given!r}.{hint} Choose from: {', '.join(names)}.")


@contextmanager
def explain_missing_library() -> Iterator[None]:
    """Turn a failed import in the small install into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library in _FULL_INSTALL_ONLY:
            raise MissingLibraryError(
                f"This needs the full install, with TensorFlow ({library} is missing). "
                "In a clone of hatezoo, run: pip install ."
            ) from error
        if library in _INSTALLABLE_ALONE:
            message = f"This needs {library}. Run: pip install {library}"
            raise MissingLibraryError(message) from error
        raise
