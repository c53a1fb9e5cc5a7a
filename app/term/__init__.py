"""Running a class for a term: its roster, its assistants, and its end."""
