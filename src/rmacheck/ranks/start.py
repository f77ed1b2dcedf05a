"""What the launcher starts in each rank: pytest, without the cycle collector, which only slows the imports."""

import gc

if __name__ == "__main__":
    gc.disable()
    import pytest

    raise SystemExit(pytest.console_main())
