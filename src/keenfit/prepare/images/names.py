"""Augmentations written as text, such as `shift,rotate=10,elastic=34:4`."""

from typing import Any

from keenfit.errors import InputError
from keenfit.prepare.images.augmentation import Compose
from keenfit.prepare.images.steps import Elastic, Flip, Noise, Rotate, Scale, Shear, Shift

_STEPS: dict[str, Any] = {
    step.__name__.lower(): step for step in (Shift, Rotate, Scale, Shear, Flip, Elastic, Noise)
}


def as_augmentation(augment: Any, shape: Any = None) -> Compose:
    """What an estimator's `augment` means: it is an augmentation, a list of them, or text.

    >>> as_augmentation("shift, elastic=30:5").steps
    (Shift(pixels=None), Elastic(alpha=30.0, sigma=5.0))
    """
    parts: Any = augment.split(",") if isinstance(augment, str) else augment
    if isinstance(parts, list | tuple):
        parts = [_step(part) if isinstance(part, str) else part for part in parts]
    return Compose(parts, shape)


def _step(text: str) -> Any:
    name, has_amounts, amounts = (part.strip() for part in text.lower().partition("="))
    if name not in _STEPS:
        raise InputError(f"There is no augmentation {name!r}. Choose from {', '.join(_STEPS)}.")
    try:
        numbers = [float(amount) for amount in amounts.split(":")] if has_amounts else []
    except ValueError:
        numbers = None
    if numbers is None or len(numbers) > (2 if name == "elastic" else 1):
        raise InputError(
            f"{text.strip()!r} must be a name alone or with a number, as in "
            "shift,rotate=10,elastic=34:4."
        )
    return _STEPS[name](*numbers)
