"""The terms of a polynomial fit.

basis       monomials of the centred inputs, and their conversion to the user's units
extent      where the inputs lie, which decides that centre
expansion   the monomials of some rows, in double-double
power_sums  the short way to their moments, for one input and one output
degree      the choice of a degree by cross-validation
wording     the equation
"""
