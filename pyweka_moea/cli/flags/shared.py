"""Flags that several commands take."""

import argparse
from typing import Any

LEARNER_HELP = 'a name, then its options, such as "enora --max-rules 7"; `pyweka-moea learners` lists ours'


def job_count(text: str) -> int:
    if not text.removeprefix("-").isdecimal() or not 0 < abs(int(text)) <= 1024:
        raise argparse.ArgumentTypeError(f"expected a number of workers up to 1024, or -1 for every core, not {text!r}")
    return int(text)


def add_choosing(command: Any) -> None:
    group = command.add_argument_group("using another model of the front")
    group.add_argument("--pick", help="a model's number in the front, or best, knee, penalised or validated")
    group.add_argument("--max-rules", type=int, metavar="N", help="the best on training with at most N rules")
    group.add_argument("--max-conditions", type=int, metavar="N", help="the best on training with at most N conditions")
    group.add_argument("--max-cost", type=float, metavar="C", help="the best on training that costs at most C to use")


def add_heap(command: Any) -> None:
    command.add_argument("--heap", metavar="SIZE", help="the JVM's heap, such as 4g")
