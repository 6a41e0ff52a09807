"""Each module prints one table of docs/benchmarks.md. Peers are timed in the same run."""
