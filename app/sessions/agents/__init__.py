"""What a session knows of its agent: snapshots, regrets and the diagnosis."""
