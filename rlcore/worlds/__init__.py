"""Layouts, the compiler that turns one into a table, and stepping through that table."""
