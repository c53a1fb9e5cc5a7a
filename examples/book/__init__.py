"""The tabular results of Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition.

Each function takes a client and returns a picture. The default of `runs` is the book's number.
"""
