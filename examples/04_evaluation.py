# %% [markdown]
# # 4. An honest score
#
# A model's score on the rows that it learned from says little. So we **split** the rows three ways:
# training rows to fit on, validation rows to choose between models, and test rows that are used
# once, at the end. A score that took part in a choice is flattered by that choice.

# %%
import numpy as np

import keenfit
from keenfit import PolynomialRegression, metrics, plot


def truth(X: np.ndarray) -> np.ndarray:
    return np.sin(3 * X[:, 0])


random = np.random.default_rng(0)
X = random.uniform(-1, 1, (100, 1))  # synthetic
y = truth(X) + random.normal(0, 0.3, 100)
X_train, X_val, X_test, y_train, y_val, y_test = keenfit.split(X, y, sizes=(0.6, 0.2, 0.2))

models = [PolynomialRegression(degree).fit(X_train, y_train) for degree in range(1, 13)]
best = max(models, key=lambda model: model.score(X_val, y_val))
print("Degree", best.degree, metrics.confidence_interval("rmse", y_test, best.predict(X_test)))

# %% [markdown]
# Twenty validation rows are a noisy judge. **Cross-validation** deals the rows into five folds and
# lets each be the judge in turn, so that every row counts. The test rows still stay out.

# %%
X, y = np.vstack([X_train, X_val]), np.concatenate([y_train, y_val])
print(keenfit.cross_validate(PolynomialRegression(3), X, y, scoring="rmse"))
curve = keenfit.validation_curve(
    PolynomialRegression(), X, y, "degree", range(1, 13), scoring="rmse"
)
plot.validation_curve(curve).show()

# %% [markdown]
# Would more rows help? A **learning curve** says. While there is a gap between the training and the
# validation error, they would. Once the two have met, only a better model can.

# %%
sizes = [15, 20, 30, 45, 64]
curve = keenfit.learning_curve(PolynomialRegression(7), X, y, train_sizes=sizes, scoring="rmse")
plot.learning_curve(curve).show()

# %% [markdown]
# ## Bias and variance
#
# Imagine fitting on many different samples. The squared error then has three parts. **Bias** is how
# far the average fit is from the truth, and is large for a stiff model. **Variance** is how much
# the fits differ from each other, and is large for a supple one. **Noise** is what no model can
# predict. We can tell all three apart here only because we know the truth.

# %%
parts = keenfit.bias_variance(
    PolynomialRegression(), X, y, true_function=truth, param_name="degree", param_range=range(1, 13)
)
plot.bias_variance(parts).show()

# %% [markdown]
# ## Try it
#
# Give `split` other values of `random_state`. How much does the chosen degree move? Then draw the
# learning curve of degree 1: would more rows help it?
