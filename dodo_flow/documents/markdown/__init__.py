"""Markdown as such: its structure, its meaning apart from layout, and who wrote which line."""
