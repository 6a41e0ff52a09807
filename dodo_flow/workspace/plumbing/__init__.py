"""Speaking to git's batch commands."""
