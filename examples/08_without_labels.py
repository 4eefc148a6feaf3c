# %% [markdown]
# # 8. Without labels
#
# ## Clusters
#
# **k-means** repeats two steps: give each row to its nearest centre, then move each centre to the
# mean of its rows. Neither step can raise the summed squared distance, the *inertia*, so it comes
# to rest. More centres always lower the inertia, so k is chosen by the *silhouette*: how much
# nearer a row is to its own cluster than to the next.

# %%
import numpy as np

import keenfit
from keenfit import plot

random = np.random.default_rng(0)
kinds = np.array([[2, 2], [3, 8], [8, 3], [9, 9]])
customers = kinds[random.integers(0, 4, 400)] + random.normal(0, 0.9, (400, 2))  # synthetic

model = keenfit.KMeans("auto", random_state=0).fit(customers)
print(model.n_clusters_, "clusters, about", model.cluster_centers_.round(1).tolist())
plot.cluster_count(model).show()
plot.cluster_map(customers, model.labels_, names=["visits", "spending"]).show()

# %% [markdown]
# ## Basket rules
#
# The rule "pasta → sauce" has a **support**, the share of baskets with both; a **confidence**, the
# share of pasta baskets that have sauce; and a **lift**, how many times commoner sauce is with
# pasta than in general. Confidence alone misleads: anything leads to milk, because most baskets
# hold milk. A lift near 1 gives that away.

# %%
items = np.array(["milk", "bread", "pasta", "tea", "sauce", "butter"])
held = random.random((2000, 6)) < [0.7, 0.4, 0.2, 0.2, 0.05, 0.1]  # synthetic baskets
held[:, 4] |= held[:, 2] & (random.random(2000) < 0.7)  # pasta brings sauce
held[:, 5] |= held[:, 1] & (random.random(2000) < 0.5)  # bread brings butter
baskets = [items[row].tolist() for row in held]

rules = keenfit.association_rules(baskets, min_support=0.05, min_confidence=0.5, max_length=2)
print(rules.select("antecedents", "consequents", "support", "confidence", "lift"))
plot.rules(rules).show()

# %% [markdown]
# ## The autoencoder
#
# A net is trained to copy its input, through a middle layer that is too narrow to hold it. To do
# well it must find what matters, and those few numbers are the row's **code**. It never sees a
# label, yet like digits get like codes. A row that it rebuilds badly is an unusual one.

# %%
images, digits, _, _ = keenfit.load_dataset("digits")
X_train, X_test, _, y_test = keenfit.split(images, digits, sizes=(0.8, 0.2))
coder = keenfit.Autoencoder(2, hidden_layer_sizes=(64, 32), random_state=0).fit(X_train)
plot.code_map(coder.transform(X_test), y_test).show()
plot.reconstructions(coder, X_test).show()

# %% [markdown]
# ## Try it
#
# Multiply one of the customers' columns by 100, as if it were in cents. What happens to the
# clusters? Then give the autoencoder 8 codes, and look at `worst=True` in the last figure.
