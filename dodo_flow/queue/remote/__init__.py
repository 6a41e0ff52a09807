"""Building a change on another machine."""
