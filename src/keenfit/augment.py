"""Random distortions of training images, and deskewing.

>>> from keenfit import load_dataset
>>> images = load_dataset("digits").X_train
>>> (Shift() + Rotate(10) + Elastic()).apply(images, seed=0).shape
(1797, 64)
"""

from keenfit.prepare.images.augmentation import Augmentation, Compose
from keenfit.prepare.images.deskew import Deskew
from keenfit.prepare.images.steps import Elastic, Flip, Noise, Rotate, Scale, Shear, Shift

__all__ = [
    "Augmentation",
    "Compose",
    "Deskew",
    "Elastic",
    "Flip",
    "Noise",
    "Rotate",
    "Scale",
    "Shear",
    "Shift",
]
