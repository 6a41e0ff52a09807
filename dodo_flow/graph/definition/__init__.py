"""From a workflow's name, YAML or OpenSpec schema to its targets in order."""
