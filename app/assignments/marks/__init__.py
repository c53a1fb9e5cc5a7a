"""Marks: scoring a policy, the class's results, and the teacher's gradebook."""
