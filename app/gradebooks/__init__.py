"""Reading the gradebook that a course platform exports, and filling in its marks."""
