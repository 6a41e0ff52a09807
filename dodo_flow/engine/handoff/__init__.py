"""Handing work to a person's own assistant, in place of an agent."""
