"""Feedback on a target: the user's own, or what reviewers wrote on the pull request."""
