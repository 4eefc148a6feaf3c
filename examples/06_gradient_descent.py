# %% [markdown]
# # 6. Gradient descent
#
# Most models have no formula for their best weights. But the cost has a slope, and we can walk down
# it: w ← w − rate · gradient. The **learning rate** is the length of the stride. Too small, and the
# walk takes for ever. Too large, and it leaps from wall to wall, or out of the valley altogether.
#
# Left to itself, keenfit picks the rate and reshapes the valley. We turn that off, to watch.

# %%
import numpy as np
import plotly.graph_objects as go

import keenfit
from keenfit import plot

random = np.random.default_rng(0)
X = random.normal(size=(200, 2)) * [1, 3]  # synthetic; unequal scales make a long, narrow valley
y = X @ [4, 1] + random.normal(size=200)


def descend(rate: float, epochs: int = 30, **settings: object) -> keenfit.GradientDescentRegressor:
    plain = {"standardize": False, "tol": None, "keep_weights": True, "history": "batch"}
    model = keenfit.GradientDescentRegressor(
        learning_rate_init=rate, max_iter=epochs, random_state=0, **plain, **settings
    )
    return model.fit(X, y)


runs = {f"rate {rate}": descend(rate) for rate in (0.01, 0.08, 0.19)}
plot.descent_routes(runs, X, y).show()
plot.cost_by_epoch(runs).show()
try:
    descend(0.5)
except keenfit.InputError as error:
    print(error)

# %% [markdown]
# ## How many rows to a step
#
# **Batch** descent reads every row for one true step. **Stochastic** descent steps after each row:
# a poor step, but 200 of them for the same reading, and it never quite settles. A **mini-batch**
# lies between the two. An *epoch* is one pass over the rows.

# %%
sizes = {"batch": None, "mini-batch": 20, "stochastic": 1}
runs = {name: descend(0.02, epochs=5, batch_size=size) for name, size in sizes.items()}
plot.descent_routes(runs, X, y).show()

# %% [markdown]
# ## Better steps
#
# **Momentum** keeps some of the last step, so speed builds along the valley while the zigzag across
# it cancels. **RMSprop** divides each weight's step by the usual size of its own gradient, so flat
# directions move as fast as steep ones.

# %%
runs = {
    "plain": descend(0.03),
    "momentum": descend(0.03, optimizer="momentum", momentum=0.7),
    "RMSprop": descend(0.15, optimizer="rmsprop"),
}
plot.descent_routes(runs, X, y).show()

# %% [markdown]
# ## One bottom, or many
#
# The squared error of a linear model is **convex**: a bowl, in which every way down ends at the
# same place. A neural net's cost is not. Descent then stops in whichever **local minimum** is below
# its start. Here are the two kinds with a single weight, each descended from the same five starts.

# %%
costs = {
    "convex": np.polynomial.Polynomial([0, -1, 1.5]),
    "local minima": np.polynomial.Polynomial([0, 1, -4, 0, 1]),
}
grid = np.linspace(-2.2, 2.2, 200)
figure = go.Figure().set_subplots(1, 2, subplot_titles=list(costs))
for column, (name, cost) in enumerate(costs.items(), start=1):
    route = [np.array([-2.1, -0.5, 0.4, 1.0, 2.1])]
    for _ in range(200):
        route.append(route[-1] - 0.02 * cost.deriv()(route[-1]))
    print(f"{name}: ends at {route[-1].round(2)}")
    figure.add_scatter(x=grid, y=cost(grid), line_color="silver", row=1, col=column)
    for walk in np.transpose(route):
        figure.add_scatter(x=walk, y=cost(walk), mode="markers", row=1, col=column)
figure.update_xaxes(title="weight").update_yaxes(title="cost", col=1)
figure.update_layout(showlegend=False, template="simple_white").show()

# %% [markdown]
# ## Which cost
#
# Descent can take any **loss** that has a slope. The squared loss makes an error of 10 count as
# much as a hundred errors of 1, so a few outliers drag the line to them. The absolute loss lets
# each row pull equally hard.

# %%
x = np.linspace(0, 10, 50)[:, None]
y = 1 + 2 * x[:, 0] + random.normal(0, 0.5, 50)
y[-5:] -= 25  # five bad readings
figure = go.Figure(go.Scatter(x=x[:, 0], y=y, mode="markers", name="rows"))
for loss in ("squared_error", "absolute_error"):
    line = keenfit.GradientDescentRegressor(loss=loss).fit(x, y)
    print(f"{loss}: {line.equation(digits=3)}")
    figure.add_scatter(x=x[:, 0], y=line.predict(x), mode="lines", name=loss)
figure.update_layout(xaxis_title="x", yaxis_title="y", template="simple_white").show()

# %% [markdown]
# ## Try it
#
# Find the largest rate that does not diverge. Then give both columns of X the same scale, and find
# it again. In the last figure, add `loss="huber"`, which is squared near zero and absolute beyond.
