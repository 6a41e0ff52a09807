import sys
from pathlib import Path

from todo.cli import main

sys.exit(main(sys.argv[1:], Path("todo.json")))
