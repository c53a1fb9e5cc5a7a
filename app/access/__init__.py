"""Who may do what: people, tokens, the gate before every request, and the class."""
