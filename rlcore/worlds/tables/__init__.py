"""The forms in which users give a table, each read into the same checked `Outcomes`."""
