"""The built-in layouts. Grids are JSON files, and tables are made by functions."""
