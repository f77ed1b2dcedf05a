"""The earlier names of exchange.tasks, until their users have moved."""

from rmacheck.exchange.tasks import CaseTask, ProgramTask, Task

Compiled = ProgramTask
Experiment = CaseTask
Errand = Task
