"""The built-in layouts. Grids and families are JSON files, and tables are made by functions."""
