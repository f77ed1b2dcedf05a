"""Random derived datatypes."""

from rmacheck.explore.dice import Dice
from rmacheck.standard import layout

_NAMED = [name for name in layout.NAMED if name != "plain"]
_WITHOUT_REPEATS = [name for name in _NAMED if not layout.repeats(name)]


def _level(dice: Dice) -> str:
    make = dice.choice(list(layout.CONSTRUCTORS))
    keys = layout.CONSTRUCTORS[make]
    orders = ["fortran"] if make == "subarray" else ["backward", *["shuffled"] * ("at" in keys)]
    choices: dict[str, object] = {
        "block": dice.randint(1, 3),
        "gap": dice.randint(1, 2),
        "start": dice.randint(1, 2),
        "holds": dice.choice([2, 3, 4]),
        "order": dice.choice(orders),
    }
    return ":".join([make, *(f"{key}={value}" for key, value in choices.items() if key in keys and dice.chance(0.5))])


def random_layout(dice: Dice, *, may_repeat: bool = False) -> str:
    """Only an origin may name a location twice."""
    if dice.chance(0.5):
        return dice.choice(_NAMED if may_repeat else _WITHOUT_REPEATS)
    return layout.layout_name("+".join(_level(dice) for _ in range(dice.randint(1, 3))) + "+")
