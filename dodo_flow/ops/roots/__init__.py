"""The roots below a project that inherit its settings, as in a monorepo."""
