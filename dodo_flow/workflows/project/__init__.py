"""The project-wide reports: their inputs, and the rules for each report."""
