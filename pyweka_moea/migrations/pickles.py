"""Pickles name a class by its module, and hold its fields as they then were."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Where the classes of each former module are now. A package that only led to one stands for the top package.
MOVED = {
    "pyweka_moea.models.condition": "pyweka_moea.structure.condition",
    "pyweka_moea.models.schema": "pyweka_moea.schema.schema",
    "pyweka_moea.structure.schema": "pyweka_moea.schema.schema",
    "pyweka_moea.structure.profile": "pyweka_moea.schema.profile",
    **{
        f"pyweka_moea.learners.{learner}{module}": "pyweka_moea"
        for learner in ("rulelist", "scorecard", "hider", "voting")
        for module in ("", ".estimator")
    },
}


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: getattr(import_module(MOVED[module.__name__]), name)


def find_moved_modules() -> None:
    sys.meta_path.insert(0, _MovedModules())
