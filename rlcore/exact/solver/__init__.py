"""The optimal values and policy of a world."""
