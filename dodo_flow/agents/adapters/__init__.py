"""One module for each kind of agent program: how to start it, and how to read what it prints."""
