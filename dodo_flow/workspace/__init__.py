"""git, and the disposable checkouts in which agents and checks run."""
