"""The subcommands of `flow team`. Each module defines `command`."""
