"""Hashing an estimator and the code behind it, so that a result is reused only while both last.

The user's own code counts as it is loaded: each function and class that the estimator reaches,
with the globals that they read. An installed package, and hatezoo itself, counts by its sources.
"""

import dis
import hashlib
import io
import os
import pickle
import secrets
import sysconfig
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from hatezoo.preprocessing.vectors.files import content_digest
from hatezoo.recipe import Recipe
from hatezoo.registry import BUILT_IN, RECIPES

_SOURCES = (".py", ".toml", ".txt", ".json")
_FRONT_ENDS = ("audit", "cli", "reports", "reproduce", "serving")
"""The parts of hatezoo that no model's scores depend on."""
_NOT_BEHAVIOUR = {"__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__doc__", "__module__"}
_NOT_BEHAVIOUR |= {"__annotations__", "__firstlineno__"}
_STATELESS = (type(threading.Lock()), type(threading.RLock()))


def fingerprint(value: Any) -> str:
    """A digest of a value's state, of the code behind it, and of the files that it names.

    A value that cannot be pickled gets a random digest.
    """
    written = io.BytesIO()
    try:
        _CodePickler(written).dump(value)
    except Exception:  # Any object may refuse in its own way.
        return secrets.token_hex(8)
    return hashlib.sha256(written.getvalue()).hexdigest()[:16]


def library_digest(module: str) -> str | None:
    """The digest of the library that has this module, or None if it is the user's own."""
    package = module.partition(".")[0]
    try:
        spec = find_spec(package)  # It imports nothing.
    except ValueError:  # A script or a notebook.
        return None
    if spec is None or package == "__main__":
        return None
    place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    if package == "hatezoo" or {"site-packages", "dist-packages"} & {*place.parts}:
        return _sources_digest(place)
    is_python = spec.origin in ("built-in", "frozen")
    return "python" if is_python or place.is_relative_to(sysconfig.get_path("stdlib")) else None


@cache
def _sources_digest(package: Path) -> str:
    found = hashlib.sha256()
    for path in sorted(package.rglob("*")) if package.is_dir() else [package]:
        name = path.relative_to(package.parent)
        is_front_end = name.parts[0] == "hatezoo" and name.parts[1] in _FRONT_ENDS
        if path.suffix in _SOURCES and path.is_file() and not is_front_end:
            found.update(name.as_posix().encode() + path.read_bytes())
    return found.hexdigest()


class _CodePickler(pickle.Pickler):
    """Pickle writes only the name of a class or function, which stays when its code is edited."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # Without a memo, equal values give equal bytes.
        self._registered = RECIPES.keys() - BUILT_IN.keys()
        self._described: dict[int, tuple[int, Any]] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str | Path) and os.path.isfile(value):  # noqa: PTH113 (never raises)
            return [content_digest(Path(value))]
        if isinstance(value, str) and value.lower() in self._registered:
            return [RECIPES[value.lower()]]
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, MappingProxyType):
            return [dict(value)]
        if isinstance(value, _STATELESS):
            return []
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, type | FunctionType | ModuleType | Recipe):
            if id(value) in self._described:
                return [self._described[id(value)][0]]
            self._described[id(value)] = len(self._described), value
            return _describe(value)
        if isinstance(value, classmethod) or (callable(value) and hasattr(value, "__wrapped__")):
            return [type(value), value.__wrapped__]  # A cached function, say.
        return None


def _describe(code: type | FunctionType | ModuleType | Recipe) -> list[Any]:
    if isinstance(code, ModuleType):
        return [_module(code.__name__, ())]
    if isinstance(code, Recipe):
        builders = {"build_model": code.model_module, "build_graph": code.graph_module}
        fields = vars(code) | {"summary": "", "citation": ""}
        return [fields, [_module(at, [name]) for name, at in builders.items() if at]]
    # A decorator's wrapper takes the name of what it wraps, and holds that in a cell.
    module = code.__module__ if isinstance(code, type) else code.__globals__.get("__name__")
    cells = [cell.cell_contents for cell in getattr(code, "__closure__", None) or ()]
    if library := library_digest(module or "__main__"):
        return [library, module, code.__qualname__, [*filter(callable, cells)]]
    if isinstance(code, type):
        members = {name: one for name, one in vars(code).items() if name not in _NOT_BEHAVIOUR}
        return [code.__qualname__, code.__bases__, members]
    return [code.__code__, code.__defaults__, code.__kwdefaults__, cells, [*_used_by(code)]]


def _used_by(function: FunctionType) -> Iterator[Any]:
    """The globals that a function, or one inside it, reads, and the modules that it imports."""
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    names = {name for code in codes for name in code.co_names}
    steps = [step for code in codes for step in dis.get_instructions(code)]
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            value = function.__globals__.get(step.argval)
            yield _module(value.__name__, names) if isinstance(value, ModuleType) else value
        elif step.opname == "IMPORT_NAME":
            level, wanted = steps[at - 2].argval, steps[at - 1].argval
            package = function.__globals__.get("__package__")
            with suppress(ImportError):  # The function may do without it.
                module = resolve_name("." * level + step.argval, package)
                if not library_digest(module):
                    __import__(module, fromlist=wanted or ())
                yield _module(module, names)


def _module(module: str, names: Collection[str]) -> Any:
    """A library's digest. Of the user's own module, the members in `names`, or else all of them."""
    if library := library_digest(module):
        return [library, module]
    members = {k: v for k, v in vars(import_module(module)).items() if not k.startswith("__")}
    named = {name: member for name, member in members.items() if name in names}
    return sorted((members if "getattr" in names else named or members).items())
