# %% [markdown]
# # 5. Five ways against overfitting
#
# With 50 rows and 40 columns, least squares can explain nearly anything, noise included. A
# **penalty** on the weights makes it pay for each explanation. **Ridge** charges alpha times the
# sum of their squares, and shrinks them all. The **lasso** charges for their absolute values, and
# sets many to exactly zero. Cross-validation chooses alpha.

# %%
import numpy as np

import keenfit
from keenfit import MLPClassifier, plot
from keenfit.augment import Rotate, Shift

random = np.random.default_rng(0)
X = random.normal(size=(1050, 40))  # synthetic: only the first three columns matter
y = X[:, :3] @ [3, -2, 1.5] + random.normal(0, 2, 1050)
X_train, X_test, y_train, y_test = keenfit.split(X, y, sizes=(50, 1000))

ridge, lasso = keenfit.RidgeCV(np.logspace(-2, 3, 30)), keenfit.LassoCV()
for model in (keenfit.LinearRegression(), ridge, lasso):
    model.fit(X_train, y_train)
    print(
        f"{type(model).__name__:<17} R² {model.score(X_train, y_train):.2f} on its own rows, "
        f"{model.score(X_test, y_test):.2f} on new ones, {np.count_nonzero(model.coef_)} weights"
    )
plot.coefficient_paths(ridge).show()
plot.coefficient_paths(lasso).show()

# %% [markdown]
# A neural net has three more defences. We give it only 300 digits, once with their true labels and
# once with about a fifth of them spoilt. No defence is best at both.
#
# - **Early stopping** watches the loss on held-out rows, and keeps the weights from its lowest
#   point. A net learns the pattern first and the accidents later.
# - **Dropout** silences a random share of the units at each step, so none can lean on another.
# - **Augmentation** shifts and tilts each image afresh at every showing. That tells the net
#   something that we know and it does not: a 7 moved a little is still a 7.

# %%
images, digits, _, _ = keenfit.load_dataset("digits")
X_train, X_test, y_train, y_test = keenfit.split(images, digits, sizes=(300, 1497))
spoilt = np.where(random.random(300) < 0.2, random.integers(0, 10, 300), y_train)

wobble = Shift() + Rotate(10)
defences = {
    "none": {},
    "early stopping": {"early_stopping": True, "validation_fraction": 0.2},
    "dropout": {"dropout": 0.5, "input_dropout": 0.3},
    "augmentation": {"augment": wobble},
}
nets = {}
print("New digits right, from  true labels  spoilt ones")
for name, defence in defences.items():
    net = nets[name] = MLPClassifier((128,), alpha=0, max_iter=150, random_state=0, **defence)
    scores = [net.fit(X_train, labels).score(X_test, y_test) for labels in (y_train, spoilt)]
    print(f"{name:<22}{scores[0]:13.1%}{scores[1]:13.1%}")
plot.cost_by_epoch(nets["early stopping"]).show()
plot.montage(wobble.apply(images[[7] * 20], seed=0)).show()

# %% [markdown]
# ## Try it
#
# Make all 40 columns matter a little, with `X @ random.normal(0, 0.6, 40)`. Does the lasso still
# beat ridge? Then combine the net's defences. Do their gains add up?
