"""The web page's editor for `workflow.json`."""
