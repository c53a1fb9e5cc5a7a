"""The Markov chain of one policy: its values, its episodes and its most probable path."""
