"""Time limits, and the limits of a container."""

import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from pyweka_moea import InputError, limits
from pyweka_moea.jit import compiling
from pyweka_moea.learners.archive import Archive, Candidate
from pyweka_moea.learners.rounds import StopRule, run_rounds
from pyweka_moea.learners.threads import TaskThreads, haltable, limited_to, time_is_up


def until_halted(halt):
    for _ in range(3000):
        if halt[0]:
            return Candidate(1, 0.5, None)
        time.sleep(0.01)
    raise AssertionError("never halted")


def test_the_limit_of_the_whole_fit_ends_its_search():
    with limited_to(0.05), limited_to(3600):
        assert len(run_rounds(lambda _: [until_halted] * 3, Archive(0, 9), StopRule(99, 99), 2)) == 1
        assert haltable(until_halted).size == 1
    assert not time_is_up()


def test_a_fit_within_a_task_ends_when_the_task_is_halted():
    halt = np.zeros(1, np.uint8)
    with limited_to(None, halt), limited_to(3600):
        assert not time_is_up()
        halt[0] = 1
        assert haltable(until_halted).size == 1


def test_compiling_does_not_use_up_the_limit():
    with limited_to(0.3):
        with compiling.under_way():
            with compiling.under_way():
                time.sleep(0.2)
            time.sleep(0.2)
            assert not time_is_up()
        time.sleep(0.3)
        assert time_is_up()


def test_results_come_in_task_order_and_failures_come_through():
    second_is_done = threading.Event()
    with TaskThreads(2) as threads:
        assert threads.results([lambda _: second_is_done.wait(30), lambda _: second_is_done.set()]) == [True, None]
        with pytest.raises(ZeroDivisionError):
            threads.results([lambda _: 1, lambda _: 1 / 0])


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/", {"memory.max": 2**30}),
        ("0::/job/step", {"job/memory.max": 2**30, "job/step/memory.max": "max"}),
        ("4:memory:/docker/abc\n3:cpu,cpuacct:/", {"memory/memory.limit_in_bytes": 2**30}),
    ],
)
def test_the_memory_check_sees_a_quota(tmp_path, monkeypatch, line, files):
    for name, text in (files | {"own": line}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    limits.check_memory(2**29, "the search", "use less")
    with pytest.raises(InputError, match=r"1\.0 GB for this process"):
        limits.check_memory(2**29 + 1, "the search", "use less")


@pytest.mark.slow
def test_every_core_means_the_cores_allowed():
    script = "from pyweka_moea.learners.threads import thread_count; print(*map(thread_count, (-1, -2, None, 3)))"
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "1 1 1 3\n"
