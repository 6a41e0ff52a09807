"""OpenSpec's files: main specs, deltas, the rules for both, and merging one into the other."""
