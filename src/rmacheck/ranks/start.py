"""What the launcher starts in each rank: pytest, without the cycle collector, which only slows the imports."""

import faulthandler
import gc

if __name__ == "__main__":
    gc.disable()
    faulthandler.enable(all_threads=False)
    import pytest

    raise SystemExit(pytest.main())
