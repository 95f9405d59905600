"""`python -m lsp_server`, the same as the `claimant` command."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the current folder first on the path, where a repository's `random.py` would shadow ours.
    if not sys.flags.safe_path and sys.path[0] != os.path.dirname(os.path.dirname(__file__)):  # noqa: PTH120
        del sys.path[0]

    from lsp_server.frontends.cli.main import main

    main()
