"""The random choices that make one program."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices(random.Random):
    """Each program gets only some of the features, so that one common fault does not hide the rest."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self._features: dict[str, bool] = {}

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def allows(self, feature: str, share: float) -> bool:
        """The same answer throughout a program: yes in this share of them."""
        if feature not in self._features:
            self._features[feature] = self.chance(share)
        return self._features[feature]

    def uses(self, feature: str, share: float, probability: float = 0.5) -> bool:
        return self.allows(feature, share) and self.chance(probability)

    def allowed(self, options: Sequence[str], share: float) -> list[str]:
        return [option for option in options if self.allows(option, share)]

    def some(self, options: Sequence[T], least: int = 1) -> list[T]:
        return self.sample(options, self.randint(min(least, len(options)), len(options)))
