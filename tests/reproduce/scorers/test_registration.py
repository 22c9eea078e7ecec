"""The scorers' folder holds one module for each type that a protocol can name, and nothing else."""

import pkgutil
from typing import get_args

from driftwatch.reproduce import scorers
from driftwatch.spec.scoring import Scoring

SETTINGS = {get_args(model.model_fields["type"].annotation)[0]: model for model in get_args(Scoring)}


def test_every_module_is_a_registered_type():
    assert {module.name for module in pkgutil.iter_modules(scorers.__path__) if not module.ispkg} == SETTINGS.keys()


def test_every_module_exports_the_scorer_of_its_settings():
    for name, model in SETTINGS.items():
        (base,) = pkgutil.resolve_name(f"{scorers.__name__}.{name}:SCORER").__orig_bases__
        assert get_args(base) == (model,)
