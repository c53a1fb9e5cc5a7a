"""The kinds of assignment. Each measures a loss, and says which loss scores 0."""
