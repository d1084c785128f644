"""`skillstack share`."""

from argparse import Namespace

from skillstack.runs.config.trust import needs_trust
from skillstack.runs.sharing import share
from skillstack.runs.store.folder import RunFolder


def run(arguments: Namespace) -> None:
    folder = RunFolder(arguments.run)
    if shortened := share(folder, arguments.out.expanduser()):
        print(f"Paths were cut down to their last names in {', '.join(shortened)}.")
    if needs_trust(folder.read_config(), folder.path):
        print("It names code that is not in the copy. Send that too: opening it takes --trust.")
    print(f"Wrote {arguments.out}, with the weights, and without replay, optimisers or logs.")
