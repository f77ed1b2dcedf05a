"""What the launcher starts in each rank, for a run, an experiment or an exploration alike."""

import gc
import sys
from pathlib import Path

from rmacheck.ranks import stacks
from rmacheck.standard.reading import take_saved_tables

if __name__ == "__main__":
    gc.disable()  # it would only slow the imports
    stacks.install_handlers()
    take_saved_tables(Path(sys.argv[1]))
    from rmacheck.ranks.leaving import leave_on
    from rmacheck.ranks.worker import Rank

    try:
        Rank(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3]).serve()
    except Exception as error:
        leave_on(error)
