"""Imports point one way, even those inside functions."""

import ast
import graphlib
import re

from helpers import ROOT


def imports():
    files = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.glob("pyweka_moea/**/*.py")}
    graph = {}
    for module, path in files.items():
        named = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                named |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Import):
                named |= {alias.name for alias in node.names}
        graph[module] = named
    return graph


def test_there_are_no_circles():
    graphlib.TopologicalSorter(imports()).prepare()  # raises CycleError, which names the circle


def test_packages_import_only_those_below_them_in_the_manual():
    manual = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    layers = re.findall(r"^\| `(\w+)` \|", manual.partition("\n## ")[0], re.MULTILINE)
    assert sorted(layers) == sorted(path.parent.name for path in ROOT.glob("pyweka_moea/*/__init__.py"))
    for module, named in imports().items():
        own = module.split(".")[1]
        used = {name.split(".")[1] for name in named if name.startswith("pyweka_moea.")}
        assert not (own in layers and used & set(layers[: layers.index(own)])), module
        assert own == "jit" or not any(name.split(".")[0] in ("numba", "llvmlite") for name in named), module
        assert own == "weka" or not any(name.split(".")[0] == "jpype" for name in named), module
