"""The rules of a grid, and the loop that lists the outcomes of its moves."""
