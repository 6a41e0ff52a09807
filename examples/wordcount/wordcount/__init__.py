"""Counts the words in a text."""
