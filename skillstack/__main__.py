import sys
from pathlib import Path

from skillstack.commands.cli import main

if sys.path[0] == str(Path.cwd()):  # as `python -m` leaves it: see user_modules.py
    del sys.path[0]
main()
