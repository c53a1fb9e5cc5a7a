"""Who may do what: people, tokens, authentication, and the class."""
