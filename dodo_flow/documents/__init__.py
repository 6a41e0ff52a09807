"""Readers and validators: text in, data out."""
