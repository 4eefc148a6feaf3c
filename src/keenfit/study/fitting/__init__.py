"""The steps of `fit`, in their order.

plan         what was asked for, with the columns' `roles`
deal         the rows for training, ranking and the test
candidates   the models to compare, with what `images` add to them
review       every check of the winner, and its `explanation`
recipe       how to repeat it all
"""
