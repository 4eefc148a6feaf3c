"""Linear models fitted by gradient descent, on the training loop of `keenfit.optimize`.

One pass summarises the columns (`columns`). From it come the `coordinates` in which descent runs,
centred, scaled and decorrelated, and a safe first rate (`rates`). X is never copied whole: kernels
standardise each row as they read it (`gradients`). A learner (`learners`, `search`, `secants`)
takes the steps (`steps`; `single_rows` and `touched` are quicker where they apply), and `base`
joins these parts and gives the weights in the user's units.

Parameters are (outputs, width), flattened: a weight for each column, the intercept, and zeros up to
a multiple of eight.
"""
