"""Random derived datatypes."""

from rmacheck.explore.choices import Choices
from rmacheck.standard.recipe import CONSTRUCTORS, NAMED, layout_name, repeats

_NAMED = [name for name in NAMED if name != "plain"]
_WITHOUT_REPEATS = [name for name in _NAMED if not repeats(name)]


def _level(rng: Choices) -> str:
    make = rng.choice(list(CONSTRUCTORS))
    keys = CONSTRUCTORS[make]
    orders = ["fortran"] if make == "subarray" else ["backward", "shuffled"] if "at" in keys else ["backward"]
    choices: dict[str, object] = {
        "block": rng.randint(1, 3),
        "gap": rng.randint(1, 2),
        "start": rng.randint(1, 2),
        "holds": rng.choice([2, 3, 4]),
        "order": rng.choice(orders),
    }
    return ":".join([make, *(f"{key}={value}" for key, value in choices.items() if key in keys and rng.chance(0.5))])


def random_layout(rng: Choices, *, may_repeat: bool = False) -> str:
    """Only an origin may name a location twice."""
    if rng.chance(0.5):
        return rng.choice(_NAMED if may_repeat else _WITHOUT_REPEATS)
    return layout_name("+".join(_level(rng) for _ in range(rng.randint(1, 3))) + "+")
