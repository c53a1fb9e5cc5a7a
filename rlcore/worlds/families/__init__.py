"""Families: endless numbered worlds that have the same states and actions.

Stored results depend on which world a number stands for. So no default here may change, and nor
may the way in which a world uses its random numbers. A different family needs a new `kind`.
"""
