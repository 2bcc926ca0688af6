"""`python -m irmetrics`."""

import sys

from irmetrics.cli import main

if __name__ == "__main__":
    sys.exit(main())
