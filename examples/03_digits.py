# %% [markdown]
# # 3. Digits: a model, or a memory
#
# An image is a row of numbers, one for each pixel, so two images have a distance. That is enough
# for two classifiers.
#
# This lesson uses MNIST if its four files are in a folder named `mnist`, here or under
# `KEENFIT_TEST_DATA`. Otherwise it uses the small `digits`, which comes with scikit-learn.

# %%
import os
from pathlib import Path
from time import perf_counter

import numpy as np

import keenfit
from keenfit import plot

mnist = Path(os.environ.get("KEENFIT_TEST_DATA", "."), "mnist").resolve()
X, y, X_test, y_test = keenfit.load_dataset(mnist if mnist.is_dir() else "digits")
if X_test is None:
    X, X_test, y, y_test = keenfit.split(X, y, sizes=(0.8, 0.2))
print(f"{len(X):,} training images of {X.shape[1]} pixels")
plot.montage(X, y).show()

# %% [markdown]
# **Nearest centroid** is *model-based*. It boils each class down to its mean image, a prototype,
# and can then forget the data. **Nearest neighbour** is *instance-based*. It learns nothing, keeps
# every image, and answers with the label of the closest. It knows every style of writing that it
# has seen, and pays for that in memory and in time.

# %%
centroid = keenfit.NearestCentroid().fit(X, y)
neighbour = keenfit.KNeighborsClassifier(1).fit(X, y)
print(f"Ten prototypes get {centroid.score(X_test, y_test):.1%} right")
print(f"{len(X):,} remembered images get {neighbour.score(X_test, y_test):.1%} right")
plot.prototypes(centroid).show()
plot.mistakes(neighbour, X_test, y_test).show()

# %% [markdown]
# ## Three ways to the same neighbour
#
# The direct way subtracts and squares. The **norm identity**, |q − x|² = |q|² − 2 q·x + |x|², turns
# the work into one matrix product, which a CPU does far faster. It subtracts large numbers, though,
# so it can rank close neighbours wrongly. keenfit uses such short cuts only to rule images out, and
# measures the rest directly.

# %%
queries, floats = X_test[:20], X.astype(float)


def direct() -> list:
    return [((floats - query) ** 2).sum(axis=1).argmin() for query in queries]


def norm_identity() -> np.ndarray:  # |q|² is the same for every x, so it is left out
    return (np.einsum("ij,ij->i", floats, floats) - 2.0 * queries @ floats.T).argmin(axis=1)


def with_keenfit() -> np.ndarray:
    return neighbour.kneighbors(queries, return_distance=False)[:, 0]


expected = with_keenfit()
for way in (direct, norm_identity, with_keenfit):
    start = perf_counter()
    found = way()
    milliseconds = 1000 * (perf_counter() - start)
    print(f"{way.__name__:<14}{milliseconds:9.1f} ms   same: {np.array_equal(found, expected)}")

# %% [markdown]
# ## Try it
#
# Let 3, 15 and 101 neighbours vote. Then add a billion to `floats` and to `queries`, which changes
# no distance. Do the first two ways still agree?
