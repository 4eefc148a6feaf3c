"""Write api.md from the docstrings: `python docs/make_api.py`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import keenfit

PAGE = Path(__file__).with_name("api.md")
_HEAD = """# API reference

Made from the docstrings by `python docs/make_api.py`. `help()` shows them with their examples.
Estimators also have scikit-learn's `get_params` and `set_params`.
"""


def signature(function: Any) -> str:
    """As it is called: without `self` and without types."""
    whole = inspect.signature(function)
    bare = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in whole.parameters.items()
        if name not in ("self", "cls")
    ]
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))


def words(thing: Any) -> str:
    """The docstring up to its example, with each paragraph on one line."""
    text = inspect.cleandoc(thing.__doc__ or "").partition(">>>")[0].strip()
    return re.sub(r"(?<!\n)\n(?![\n|-])\s*", " ", text)


def members(kind: type) -> Iterator[str]:
    """A line for each method and property that keenfit gives this class."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("keenfit.")]
    for name in sorted({name for base in ours for name in vars(base) if name[0] != "_"}):
        member = getattr(kind, name, None)
        if isinstance(member, property):
            call = name
        elif inspect.isfunction(member) and member.__module__.startswith("keenfit."):
            call = name + signature(member)
        else:
            continue
        summary = words(member).partition("\n")[0]
        yield f"- `{call}`" + (f": {summary}" if summary else "")


def entry(name: str, thing: Any) -> str:
    is_class = isinstance(thing, type)
    is_error = is_class and issubclass(thing, BaseException)
    parts = [
        f"### {name}",
        "" if is_error else f"`{name}{signature(thing)}`",
        words(thing),
        "\n".join(members(thing)) if is_class else "",
    ]
    return "\n\n".join(filter(None, parts))


def section(module: ModuleType) -> Iterator[str]:
    things = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    named = {name: thing for name, thing in things.items() if callable(thing)}
    yield f"## {module.__name__}"
    yield " · ".join(f"[{name}](#{name.lower()})" for name in named if module is keenfit)
    yield from (entry(name, thing) for name, thing in named.items())


def reference() -> str:
    modules = (keenfit, keenfit.metrics, keenfit.plot, keenfit.augment)
    parts = (part for module in modules for part in section(module) if part)
    return "\n".join([_HEAD, *(f"{part}\n" for part in parts)])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
