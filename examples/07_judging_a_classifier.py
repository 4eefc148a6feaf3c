# %% [markdown]
# # 7. Judging a classifier
#
# About one synthetic patient in ten is ill. A model that calls everyone well is right nine times in
# ten, and of no use. Accuracy hides *which* mistakes are made. The **confusion matrix** counts each
# kind: true and false positives (TP, FP), and true and false negatives (TN, FN).

# %%
import numpy as np

import keenfit
from keenfit import metrics, plot

random = np.random.default_rng(0)
ill = (random.random(3000) < 0.1).astype(int)
X = random.normal(size=(3000, 2)) + np.outer(ill, [1.5, 1.0])  # two blood tests
X_train, X_test, y_train, y_test = keenfit.split(X, ill, sizes=(0.6, 0.4))

model = keenfit.LogisticRegression().fit(X_train, y_train)
called = model.predict(X_test)
print(f"Accuracy {model.score(X_test, y_test):.1%}; of calling all well {1 - y_test.mean():.1%}")
plot.confusion_matrix(y_test, called, class_names=["well", "ill"]).show()

# %% [markdown]
# - **Precision** = TP / (TP + FP): of those called ill, how many are?
# - **Recall** = TP / (TP + FN): of those who are ill, how many were found?
# - **F1** is their harmonic mean, which is high only if both are.
#
# The model really gives a probability, and calls a patient ill from 0.5 up. That **threshold** is
# ours to choose. Lowering it buys recall with precision.

# %%
chance = model.predict_proba(X_test)[:, 1]
print("threshold  precision  recall    F1")
for threshold in (0.05, 0.1, 0.3, 0.5, 0.7):
    called = (chance >= threshold).astype(int)
    precision, recall = (
        metrics.precision_score(y_test, called),
        metrics.recall_score(y_test, called),
    )
    print(f"{threshold:9}{precision:11.2f}{recall:8.2f}{metrics.f1_score(y_test, called):6.2f}")
plot.precision_recall(y_test, chance, class_names=["well", "ill"]).show()

# %% [markdown]
# The **ROC curve** shows every threshold at once: the share of the ill who are found, against the
# share of the well who are alarmed. The area under it, **ROC-AUC**, is the chance that a random ill
# patient scores higher than a random well one. A coin gets 0.5. We can check that by counting.

# %%
pairs = chance[y_test == 1][:, None] > chance[y_test == 0]
print(f"By counting pairs: {pairs.mean():.4f}")
print(metrics.confidence_interval("roc_auc", y_test, chance))
plot.roc(y_test, chance, class_names=["well", "ill"]).show()

# %% [markdown]
# ## Try it
#
# Make the illness ten times as rare. Which of accuracy, precision and ROC-AUC notices? If a missed
# case costs as much as nine false alarms, which threshold costs least?
