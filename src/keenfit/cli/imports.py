"""Import only what a command uses.

Most of a small job's time would go on imports that it never needs: scikit-learn loads all of
`scipy.stats` to name three functions, and every ensemble to offer one. So the imports inside the
packages listed here are made lazy. That is for the command line alone, which owns its process.

`sys.set_lazy_imports` cannot be kept to them, since its filter also overrules the word `lazy`
everywhere else. Each of their modules gets a `__lazy_modules__` instead.
"""

import re
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

lazy import numpy as np
lazy from scipy import stats

# Not Numba or Plotly, which depend on what their imports do.
_PACKAGES = re.compile(r"(joblib|narwhals|numpy\.(f2py|testing)|polars|scipy|sklearn|typer)\b")


def defer_imports() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not _PACKAGES.match(name):
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is not None and type(spec.loader) is SourceFileLoader:
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__lazy_modules__"] = _Everything()
        super().exec_module(module)
        if module.__name__ == "sklearn._loss.link":
            vars(module)["gmean"] = _geometric_mean


def _geometric_mean(values: Any, axis: int | None = 0, **options: Any) -> Any:
    """Boosting's first guess of several classes is not worth loading `scipy.stats` for."""
    return stats.gmean(values, axis, **options) if options else np.exp(np.log(values).mean(axis))


class _Everything:
    def __contains__(self, name: str) -> bool:
        return name != "sklearn.utils._openmp_helpers"  # OpenMP can be limited only once loaded
