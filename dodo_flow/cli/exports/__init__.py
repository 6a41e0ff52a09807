"""One module for each subcommand of `flow export`, named after it. Each defines `command`."""
