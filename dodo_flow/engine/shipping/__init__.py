"""What `@ship` and `flow run` share about a pull request: its branch, its title and its description."""
