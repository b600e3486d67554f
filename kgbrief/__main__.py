"""`python -m kgbrief`, which is the `kgbrief` command."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python has put the current folder first, where the user's own `models.py` or `workers/` would hide ours.
    if not sys.flags.safe_path and Path(sys.path[0]) != Path(__file__).parents[1]:
        del sys.path[0]
    from workers.cli import main

    main()
