"""The one judge of every patch, be it a task's, a batch's, a fix's or a conflict's. docs/proof.md has the rules."""
