"""`keenfit fit` beside a careful scikit-learn pipeline, as whole processes on the same splits."""
