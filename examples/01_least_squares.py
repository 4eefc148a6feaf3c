# %% [markdown]
# # 1. A plane by least squares
#
# We want price = w0 + w1·area + w2·age. Put a column of ones before the inputs, and that is the
# **design matrix** A: all the predictions together are A w. Least squares picks the w for which the
# sum of squared errors, |A w − y|², is least. There its gradient 2 Aᵀ(A w − y) is zero, which gives
# the **normal equations** AᵀA w = Aᵀy.

# %%
import numpy as np

import keenfit
from keenfit import plot

random = np.random.default_rng(0)
X = random.uniform([40, 0], [160, 50], size=(40, 2))  # synthetic houses: area and age
y = 60 + 2.5 * X[:, 0] - 1.5 * X[:, 1] + random.normal(0, 15, 40)


def by_hand(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    A = np.column_stack([np.ones(len(X)), X])
    return np.linalg.solve(A.T @ A, A.T @ y)


print("By hand:", by_hand(X, y))

# %% [markdown]
# keenfit finds the same plane, and says how sure each weight is. Drag the figure to turn it.

# %%
model = keenfit.LinearRegression().fit(X, y)
print(model.equation(["area", "age"], "price"))
print(model.summary())
plot.plane(model, X, y, names=["area", "age"], target="price").show()

# %% [markdown]
# ## Where the way by hand breaks
#
# A sensor is read every second for a minute, and the time is a Unix time, near 1.7 billion. The
# reading rises by exactly 0.5 a second. But the times are so alike that their column is almost a
# multiple of the column of ones. Forming AᵀA squares that trouble, and float64's 16 digits run out.
# No error is raised: the slope is just wrong.

# %%
times = 1_700_000_000 + np.arange(60.0)[:, None]
readings = 20 + 0.5 * np.arange(60.0)

print("Slope by hand:", by_hand(times, readings)[1])
print("Slope by keenfit:", keenfit.LinearRegression().fit(times, readings).coef_[0])

# %% [markdown]
# keenfit solves the same equations, but it centres the columns first and keeps about 31 digits.
#
# ## Try it
#
# Subtract `times.mean()` before calling `by_hand`. Then give the houses a third column, the area in
# square feet. What does each way do when one column is a multiple of another?
