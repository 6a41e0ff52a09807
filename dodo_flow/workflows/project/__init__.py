"""The project-wide reports, and what they are held to."""
