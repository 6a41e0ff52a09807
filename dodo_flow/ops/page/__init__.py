"""What the web page shows of a change, and the decisions that a person makes there."""
