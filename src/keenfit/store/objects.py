"""Take a listed object apart into named values, and put it together again."""

import dataclasses
import inspect
from typing import Any

import numpy as np

from keenfit.errors import ModelFileError

_BIT_GENERATORS = {
    cls.__name__: cls for cls in (np.random.MT19937, np.random.PCG64, np.random.PCG64DXSM)
}


def state_of(value: Any) -> dict[str, Any]:
    if isinstance(value, np.random.RandomState):
        return _of_known_generator(dict(value.get_state(legacy=False)))
    if isinstance(value, np.random.Generator):
        return _of_known_generator(dict(value.bit_generator.state))
    if _repeats_a_splitter(type(value)):
        return {"n_repeats": value.n_repeats, "random_state": value.random_state, **value.cvargs}
    if isinstance(value, tuple):
        return dict(zip(_parameters(type(value)), value, strict=True))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    _refuse_pickle_cache(vars(value))
    return vars(value)


def rebuilt(cls: type, state: dict[str, Any]) -> Any:
    """A parameter or field that is newer than the file takes its default."""
    if cls in (np.random.RandomState, np.random.Generator):
        return _generator(cls, state)
    if issubclass(cls, tuple) or dataclasses.is_dataclass(cls) or _repeats_a_splitter(cls):
        return cls(**state)
    _refuse_pickle_cache(state)
    if hidden := [name for name in state if callable(getattr(cls, name, None))]:
        raise ValueError(f"{hidden[0]!r} would hide a method of {cls.__name__}")
    value = cls(**{name: state[name] for name in _parameters(cls) if name in state})
    vars(value).update(state)
    return value


def _parameters(cls: type) -> list[str]:
    return list(inspect.signature(cls).parameters)


def _repeats_a_splitter(cls: type) -> bool:
    """These keep a class as an attribute, so they are stored by their arguments."""
    return cls.__name__ in ("RepeatedKFold", "RepeatedStratifiedKFold")


def _refuse_pickle_cache(state: dict[str, Any]) -> None:
    if "steps" in state and state.get("memory") is not None:
        raise ModelFileError(
            "its Pipeline has a `memory`, a folder of pickles that fitting would run. "
            "Call set_params(memory=None) before saving."
        )


def _of_known_generator(state: dict[str, Any]) -> dict[str, Any]:
    if state["bit_generator"] not in _BIT_GENERATORS:
        raise ModelFileError(
            f"its random generator is a {state['bit_generator']}. Use an integer as random_state."
        )
    return state


def _generator(cls: type, state: dict[str, Any]) -> Any:
    bits: Any = _BIT_GENERATORS[state["bit_generator"]](0)
    # NumPy reads its table of 624 words at this position without checking it.
    if not 0 <= state["state"].get("pos", 0) <= 624:
        raise ValueError("a random generator's position is out of range")
    generator = cls(bits)
    if cls is np.random.RandomState:
        generator.set_state(state)
    else:
        bits.state = state
    return generator
