"""Import only what a command uses.

Most of a small job's time would go on imports that it never needs: scikit-learn loads all of
`scipy.stats` to name three functions, and every ensemble to offer one. The packages listed here
start empty, and fill as their names are asked for. This changes how the whole process imports, so
it is for the command line alone.
"""

import ast
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, cast

# Each with the functions that others import by name but seldom call.
_DEFERRED = {
    "numpy.f2py": (),
    "numpy.testing": (),
    "scipy.integrate": ("trapezoid",),
    "scipy.ndimage": (),
    "scipy.optimize": ("linear_sum_assignment", "nnls"),
    "scipy.spatial": (),
    "scipy.stats": ("gmean", "rankdata"),
    "sklearn.callback": (),
    "sklearn.compose": (),
    "sklearn.datasets": (),
    "sklearn.ensemble": (),
    "sklearn.metrics": (),
    "sklearn.model_selection": (),
    "sklearn.preprocessing": (),
}


def defer_imports() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name == "pandas" and _is_loading_sklearn():
            # It would load pandas only to handle pandas's frames, and a command gives it none.
            raise ModuleNotFoundError("pandas is hidden while scikit-learn loads", name=name)
        spec = PathFinder.find_spec(name, path) if name in _DEFERRED else None
        if spec is not None:
            spec.loader = cast(Any, _Deferral(spec.loader, _DEFERRED[name]))
        return spec


def _is_loading_sklearn() -> bool:
    return "sklearn" in sys.modules and not hasattr(sys.modules["sklearn"], "clone")


class _Deferral:
    """Stands in for a package's `__init__.py`, and runs it only if nothing less will do."""

    def __init__(self, loader: Any, functions: Sequence[str]) -> None:
        self._loader, self._functions = loader, functions
        self._lock, self._has_run = threading.RLock(), False

    def create_module(self, _: ModuleSpec) -> None:
        """The usual empty module."""

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        self._package = module
        module.__loader__ = module.__spec__.loader = self._loader
        vars(module).update({name: partial(self._call, name) for name in self._functions})
        vars(module)["__getattr__"] = self._find

    def _call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        if name == "gmean" and len(arguments) == 1 and options.keys() == {"axis"}:
            # Boosting's first guess of several classes. It is not worth all of `scipy.stats`.
            import numpy as np

            return np.exp(np.log(arguments[0]).mean(**options))
        return self._from_whole(name)(*arguments, **options)

    def _find(self, name: str) -> Any:
        if name.startswith("__") and name != "__all__":  # as when a tool looks over all modules
            raise AttributeError(name)
        if name in self._homes and not self._has_run:
            with suppress(ImportError, AttributeError):  # a cycle may need the package's own order
                return getattr(import_module(self._homes[name]), name)
        if spec := PathFinder.find_spec(f"{self._package.__name__}.{name}", self._package.__path__):
            return import_module(spec.name)
        return self._from_whole(name)

    @cached_property
    def _homes(self) -> dict[str, str]:
        """The submodule from which `__init__.py` takes each name."""
        own = self._package.__name__
        return {
            alias.name: line.module
            for line in ast.parse(self._loader.get_source(own)).body
            if isinstance(line, ast.ImportFrom)
            and line.module
            and line.module.startswith(f"{own}.")
            for alias in line.names
            if alias.asname is None
        }

    def _from_whole(self, name: str) -> Any:
        with self._lock:
            if not self._has_run:
                self._has_run = True
                for function in self._functions:  # or its submodules might import the stand-in
                    delattr(self._package, function)
                self._loader.exec_module(self._package)
        try:
            return vars(self._package)[name]
        except KeyError:
            raise AttributeError(f"{self._package.__name__} has no attribute {name!r}") from None
