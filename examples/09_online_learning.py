# %% [markdown]
# # 9. Learning as rows arrive
#
# **Batch** learning has all the rows at once. **Online** learning takes a few, updates the model,
# and lets them go. For least squares that loses nothing. The normal equations need only the sums
# AᵀA and Aᵀy, and a sum can be added to.

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import plotly.graph_objects as go
import polars as pl

import keenfit

random = np.random.default_rng(0)
X = random.normal(size=(100, 30, 1))  # synthetic: 100 days of 30 rows
slope = np.where(np.arange(100) < 50, 2.0, -1.0)  # on day 50 the world changes
y = slope[:, None] * X[:, :, 0] + random.normal(size=(100, 30))

batch = keenfit.LinearRegression().fit(X.reshape(-1, 1), y.ravel())
online = keenfit.LinearRegression()
for day in range(100):
    online.partial_fit(X[day], y[day])
print("Batch:", batch.equation(), "  Online:", online.equation())

# %% [markdown]
# Both give a slope near 0.5, which was never true on any day. When the world **drifts**, old rows
# mislead. A **forgetting factor** multiplies the weight of all earlier rows at each update. The
# less is kept, the sooner the model follows a change, and the more it jitters.

# %%
figure = go.Figure(go.Scatter(y=slope, name="the truth", line={"color": "black", "dash": "dot"}))
for forgetting in (1.0, 0.9, 0.3):
    model = keenfit.LinearRegression()
    slopes = [model.partial_fit(X[d], y[d], forgetting=forgetting).coef_[0] for d in range(100)]
    figure.add_scatter(y=slopes, name=f"forgetting={forgetting}")
figure.update_layout(xaxis_title="day", yaxis_title="slope", template="simple_white").show()

# %% [markdown]
# ## A file larger than memory
#
# The same sums let keenfit fit a file that it cannot hold. It reads a part, adds that to its sums,
# and drops it. Here we allow it too little memory to load a table of two million rows, and get the
# answer that it gives with plenty. On the command line that is
# `keenfit fit big.csv --model ridge --memory 500MB`.

# %%
with TemporaryDirectory() as folder:
    path = Path(folder, "big.csv")
    table = pl.DataFrame(random.normal(size=(2_000_000, 4)), list("abcd"))
    table = table.with_columns(y=3 * pl.col("a") - pl.col("b") + random.normal(size=len(table)))
    table.write_csv(path, float_precision=4)

    streamed = keenfit.fit(path, model="ridge", memory="500MB")
    print(streamed)
    print("In memory:", keenfit.fit(path, model="ridge", memory="4GB").model.equation())

# %% [markdown]
# ## Try it
#
# Let the slope slide slowly, with `np.linspace(2, -1, 100)`. Score each day's rows *before*
# learning from them, as `keenfit update` does. Which forgetting factor has the least error?
