from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import TestCase

from todo.cli import main


class CommandTest(TestCase):
    def setUp(self):
        self.file = Path(self.enterContext(TemporaryDirectory())) / "todo.json"

    def todo(self, *argv, status=0):
        """The lines that a command prints."""
        with redirect_stdout(StringIO()) as output, redirect_stderr(output):
            returned = main(list(argv), self.file)
        assert returned == status
        return output.getvalue().splitlines()
