"""What is minimised, and how.

losses, penalties    the two parts of a cost; `elementary` has their exp and log1p
training             the loop that gradient descent and neural nets run on
updates, schedules   how a gradient moves the parameters, and at what rate
stopping, history    when training ends, and what the cost did
shuffle              the order of an epoch's rows
quasi_newton         a convex cost minimised to a certificate, as for logistic regression
curvature, l1_step   its models of the Hessian, and its step under an L1 penalty
"""
