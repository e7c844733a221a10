"""The kernel cache, in real processes, and the kernels as plain Python."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import arff

pytestmark = pytest.mark.slow

SOURCES = {
    "toy/__init__.py": "from toy.exported import EXPORTED\n",
    "toy/exported.py": "EXPORTED = 1\n",
    "toy/relative.py": "RELATIVE = 1\nUNUSED = 1\n",
    "toy/dotted.py": "DOTTED = (0, 1)\n",
    "toy/aliased.py": "import numpy as np\nTABLE = np.array([0, 1])\n",
    "toy/late.py": "LATE = 1\n",
    "toy/shapes.py": "from typing import NamedTuple\nclass Pair(NamedTuple):\n    low: int\n    high: int\n",
    "toy/passed.py": "from typing import NamedTuple\nclass Span(NamedTuple):\n    low: int\n    high: int\n",
    "toy/leaf.py": "from pyweka_moea.jit.decorators import inner\n@inner\ndef leaf(step=1):\n    return step + 0\n",
    "toy/kernels.py": """
import toy.dotted
from pyweka_moea.jit.decorators import inlined, kernel
from toy import EXPORTED
from toy.aliased import (
    TABLE as OTHER_NAME,
)
from toy.shapes import Pair
from . import leaf
from .relative import RELATIVE

def made():
    from toy.late import LATE
    return inlined(lambda: LATE)

late = made()

@kernel
def total(span):
    return EXPORTED + RELATIVE + toy.dotted.DOTTED[1] + OTHER_NAME[1] + late() + below() + Pair(1, 2).low + span.low

@inlined
def below():
    return leaf.leaf()
""",
}
EDITS = [
    ("toy/exported.py", "1", "2"),
    ("toy/relative.py", "RELATIVE = 1", "RELATIVE = 2"),
    ("toy/dotted.py", "1", "2"),
    ("toy/aliased.py", "1", "2"),
    ("toy/late.py", "1", "2"),
    ("toy/leaf.py", "+ 0", "+ 1"),
    ("toy/leaf.py", "step=1", "step=2"),
    ("toy/shapes.py", "low: int\n    high", "high: int\n    low"),
    ("toy/passed.py", "low: int\n    high", "high: int\n    low"),
]
CALL = """
import sys
from pyweka_moea.jit import compiling
from toy.kernels import total
from toy.passed import Span
compiling.announce()
print(total(Span(1, 2)), "compiled" if total.stats.cache_misses else "loaded", "scipy.linalg" in sys.modules)
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "first/toy").mkdir(parents=True)
    for name, text in SOURCES.items():
        (tmp_path / "first" / name).write_text(text)
    return tmp_path / "first"


def start(folder, script=CALL, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder.parent / "cache")} | variables
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-B", "-c", script], cwd=folder, env=environment, **pipes)


def words_of(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out.split()


def test_every_edit_to_what_a_kernel_uses_takes_effect(toy):
    script = f"""
import pathlib, sys
for name, old, new in [("toy/leaf.py", "", ""), *{EDITS!r}]:
    pathlib.Path(name).write_text(pathlib.Path(name).read_text().replace(old, new))
    for module in [module for module in sys.modules if module.startswith("toy")]:
        del sys.modules[module]
    exec({CALL!r})
"""
    assert words_of(start(toy, script))[::3] == [str(8 + done) for done in range(len(EDITS) + 1)]


def test_the_cache_is_shared_by_copies_filled_once_and_mended(toy):
    rivals = [start(toy), start(toy)]
    assert sorted(words_of(rival)[1] for rival in rivals) == ["compiled", "loaded"]

    copy = shutil.copytree(toy, toy.with_name("second"), copy_function=shutil.copy)
    (copy / "toy/relative.py").write_text("RELATIVE = 1\nUNUSED = 2\n")
    (copy / "toy/kernels.py").write_text("# A comment.\nfrom pyweka_moea import errors\n" + SOURCES["toy/kernels.py"])
    assert words_of(start(copy)) == ["8", "loaded", "False"]

    (file,) = (path for path in toy.parent.glob("cache/kernels/*") if path.suffix != ".lock")
    whole = file.read_bytes()
    for damaged in (b"", whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]):
        file.write_bytes(damaged)
        assert words_of(start(toy))[:2] == ["8", "compiled"]
    assert words_of(start(toy))[:2] == ["8", "loaded"]


def test_kernels_of_one_factory_stay_apart_when_different_processes_cached_them(toy):
    factory = "from pyweka_moea.jit.decorators import kernel\ndef adder(step):\n    return kernel(lambda x: x + step)\n"
    (toy / "factory.py").write_text(factory)
    for steps in ([1], [2], [1, 2]):
        script = f"from factory import adder; print(*[add(0) for add in list(map(adder, {steps}))])"
        assert words_of(start(toy, script)) == list(map(str, steps))


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_full_disk_costs_only_the_cache(toy):
    out, err = start(toy, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))" + CALL).communicate()
    assert out.split()[:2] == ["8", "compiled"]
    assert "cannot write: File too large" in err
    assert all(path.suffix == ".lock" for path in toy.parent.glob("cache/kernels/*"))


def test_kernels_give_the_same_models_as_plain_python():
    script = f"""
from pyweka_moea import load
from pyweka_moea.learners.registry import learn, parse_learner
for text in ["rulelist --effort 0.001", "risklist --effort 0.001", "memetic --effort 0.001 --max-rules 4",
             "enora", "nsga2", "moead", "mode --max-conditions 9", "hider", "hider --encoding hybrid"]:
    small = {{}} if "effort" in text else {{"generations": 3, "population_size": 6}}
    print(*learn(load({str(arff("iris"))!r}), parse_learner(text, random_state=1, n_jobs=1, **small)).front_)
"""
    plain, compiled = (
        subprocess.check_output(
            [sys.executable, "-W", "error::RuntimeWarning", "-c", script], env=os.environ | {"NUMBA_DISABLE_JIT": off}
        )
        for off in "10"
    )
    assert plain == compiled
    assert b"petal" in plain


def test_an_untested_numba_gives_the_same_model_through_its_own_njit_and_cache(tmp_path):
    script = f"""
import sys, numba
numba.__version__ = sys.argv[1] or numba.__version__
from pyweka_moea import load
from pyweka_moea.jit import compiling
from pyweka_moea.learners.registry import learn, parse_learner
compiling.announce()
print(*learn(load({str(arff("iris"))!r}), parse_learner("hider --generations 5")).front_)
assert not sys.argv[1] or "pyweka_moea.jit.tuned" not in sys.modules
"""

    def fit(version, **variables):
        command = [sys.executable, "-c", script, version]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)

    first = fit("0.99.0", NUMBA_CACHE_DIR=str(tmp_path))
    second = fit("0.99.0", NUMBA_CACHE_DIR=str(tmp_path))
    assert "petal" in first.stdout
    assert first.stdout == second.stdout == fit("").stdout
    assert "compiling" in first.stderr
    assert "compiling" not in second.stderr


def test_compiling_keeps_types_apart_and_leaves_the_collector_as_it_was(tmp_path):
    script = """
import gc
from pyweka_moea.jit.decorators import kernel
add, pick = kernel(lambda a, b: a + b), kernel(lambda pair: (pair[0], pair[1]))
for before, compiled, arguments in (gc.enable, add, (1, 2)), (gc.disable, add, (1, 0.5)), (gc.freeze, pick, [(1, 2.5)]):
    gc.enable(), before()
    state = gc.isenabled(), gc.get_freeze_count() > 0
    print(compiled(*arguments), state == (gc.isenabled(), gc.get_freeze_count() > 0))
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed == "3 True\n1.5 True\n(1, 2.5) True\n"
