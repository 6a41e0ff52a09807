"""Calling an agent: the budget, retries, fallbacks and the record of each call. It knows nothing of targets."""
