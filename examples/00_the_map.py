# %% [markdown]
# # 0. The map
#
# A program *learns* if it gets better at a **task**, by some **measure**, as it gains
# **experience**. Here the task is to name a handwritten digit, the experience is a pile of named
# images, and the measure is the share of new images that are named rightly.

# %%
import numpy as np

import keenfit
from keenfit import metrics, plot

images, digits, _, _ = keenfit.load_dataset("digits")
curve = keenfit.learning_curve(
    keenfit.NearestCentroid(), images, digits, train_sizes=[20, 50, 100, 300, 1000]
)
print(curve)
plot.learning_curve(curve).show()

# %% [markdown]
# ## Three circles, one inside the next
#
# - **Artificial intelligence** is any program that does a job which seems to need thought. A chess
#   engine whose every rule was typed by a person counts.
# - **Machine learning** is the part of it in which the rules are worked out from data.
# - **Deep learning** is the part of that which uses neural nets of many layers. The early layers
#   learn what to look for, a job that is otherwise left to a person.
#
# ## Probability and statistics
#
# They travel one road in opposite directions. **Probability** knows the mechanism and asks what
# data it will give. **Statistics** has the data and asks what the mechanism was. Learning is
# statistics, so its answers are never certain.

# %%
tosses = np.random.default_rng(0).random(2000) < 0.7  # probability: from a bent coin to tosses
always_heads = np.ones(2000, bool)
print(metrics.confidence_interval("accuracy", tosses, always_heads))  # statistics: back to the coin

# %% [markdown]
# ## With answers, and without
#
# In **supervised** learning each example comes with its answer. If that is a number the task is
# *regression*, and if it is one of a few **classes**, *classification*. In **unsupervised**
# learning there are no answers, and the program looks for structure, such as **clusters** of rows
# that are alike. People choose the classes, and the data gives the clusters. They need not agree.

# %%
classes = keenfit.NearestCentroid().fit(images, digits)  # is told the digits
clusters = keenfit.KMeans(10, random_state=0).fit(images)  # is not
plot.prototypes(classes).show()
plot.prototypes(clusters).show()
print(f"Agreement, from 0 to 1: {metrics.adjusted_rand_score(digits, clusters.labels_):.2f}")

# %% [markdown]
# ## Try it
#
# Ask for 20 clusters. Which digits turn out to have two styles of writing?
