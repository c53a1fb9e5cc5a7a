"""The parts that algorithms are built from: base classes, tables, schedules and random numbers."""
