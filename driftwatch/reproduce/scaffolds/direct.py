"""The `direct` scaffold: one call, with the prompt as it is. That is what the base class does."""

from driftwatch.reproduce.scaffolds import BaseScaffold

SCAFFOLD = BaseScaffold
