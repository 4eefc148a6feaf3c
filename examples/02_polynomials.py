# %% [markdown]
# # 2. Ice cream, and how much to bend
#
# Sales rise with the temperature, until it is too hot to go out. A line cannot follow that, but a
# polynomial can: w0 + w1·t + w2·t² + ... is still linear in its weights, so least squares fits it.
# The question is the **degree**. Move the slider, and watch the two errors.

# %%
import numpy as np
import polars as pl

import keenfit
from keenfit import plot

random = np.random.default_rng(0)
temperature = random.uniform(10, 36, (25, 1))  # 25 synthetic days
sales = 520 - 1.1 * (temperature[:, 0] - 29) ** 2 + random.normal(0, 20, 25)

plot.polynomial(temperature, sales, name="temperature", target="sales").show()

# %% [markdown]
# Degree 1 **underfits**: it is too stiff, and is wrong even on the days that it saw. Degree 9
# **overfits**: it follows those days' luck, so it is best on them and poor on others. The error on
# the training rows can only fall as the degree rises, which is why it cannot choose the degree.
# The error on held-out rows can.

# %%
chosen = keenfit.PolynomialRegression("auto").fit(temperature, sales)
print("Chosen degree:", chosen.degree_)
print(chosen.equation("t", "sales"))

# %% [markdown]
# Now predict from 5 to 40 degrees. The data covers about 10 to 35, and outside that range a high
# degree runs wild. Even the right degree knows nothing there: it cannot tell that sales stop at 0.

# %%
asked = np.arange(5, 41, 5)[:, None]
table = {"temperature": asked[:, 0]}
for degree in (1, 2, 9):
    model = keenfit.PolynomialRegression(degree).fit(temperature, sales)
    table[f"degree {degree}"] = model.predict(asked).round()
print(pl.DataFrame(table))
plot.interval(chosen, temperature, sales, name="temperature", target="sales").show()

# %% [markdown]
# ## Try it
#
# Make 500 days instead of 25. Does degree 9 still overfit inside the range? And outside it?
