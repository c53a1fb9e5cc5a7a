"""Running many runs of one learner at once. The speed tricks live here, away from the learners."""
