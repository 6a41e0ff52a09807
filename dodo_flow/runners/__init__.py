"""What flow knows of test runners: which tests a command ran, and what those tests say."""
