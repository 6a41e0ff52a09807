from pathlib import Path
from xml.etree import ElementTree


def page():
    """The page is written with every element closed, so an XML parser can read it."""
    text = (Path(__file__).parents[1] / "site/index.html").read_text(encoding="utf-8")
    return ElementTree.fromstring(text.removeprefix("<!doctype html>"))
