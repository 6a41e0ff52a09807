"""Each module prints the figures of one section of docs/benchmarks.md. Peers are timed in the same run."""
