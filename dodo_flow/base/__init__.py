"""Settings, errors, events, files and child processes. Knows nothing of targets."""
