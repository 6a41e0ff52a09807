"""Recognising how a project is installed, compiled and tested."""
