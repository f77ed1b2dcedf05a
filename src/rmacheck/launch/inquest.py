"""The earlier names of launch.deaths, until their users have moved."""

from rmacheck.launch.deaths import DeathTracer, new_death

__all__ = ["Inquests", "new_death"]


class Inquests(DeathTracer):
    hold = DeathTracer.trace
