"""Jobs: training and planning in the background, and their results."""
