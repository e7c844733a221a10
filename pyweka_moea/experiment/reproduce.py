"""Reruns the experiments of both papers. A cell gives our figure, then the published one in brackets."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea import progress
from pyweka_moea.data.dataset import Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.experiment import published
from pyweka_moea.experiment.entrants.naming import entrants_of
from pyweka_moea.experiment.experiment import Experiment
from pyweka_moea.experiment.explorer import evaluate
from pyweka_moea.experiment.partitions import explorer_partitions
from pyweka_moea.experiment.report.document import Block, Heading, Listing, Paragraph, Table
from pyweka_moea.experiment.report.statistics import significance_chain
from pyweka_moea.experiment.reproduce_encodings import errors_and_rules, lengths
from pyweka_moea.experiment.subject import Preparation
from pyweka_moea.experiment.workers import Failure, run_tasks
from pyweka_moea.formats.loading import example_folder, load
from pyweka_moea.learners.registry import BASELINES, learn, parse_learner, warm_up
from pyweka_moea.weka.splits import Protocol

MAX_RULES = {"breast-cancer": 2, "monk2": 9}
HYPERVOLUME_SEEDS = 10
ALSO_AS_PRINTED = ("ENORA-ACC", "NSGA-II-ACC")


@cache
def _table(name: str) -> Dataset:
    from pyweka_moea.weka.instances import filtered

    data = load(example_folder() / f"{name}.arff")
    return filtered("ReplaceMissingValues", data)[0] if name == "breast-cancer" else data


def _timed_search(task: tuple[str, str, int]) -> tuple[float, float]:
    name, learner, seed = task
    data = load(example_folder() / f"{name}.arff")
    warm_up(learner)
    start = time.process_time()
    front = learn(data, parse_learner(learner, random_state=seed))
    return time.process_time() - start, 1 - front.hypervolume_[-1]


def _explorer_run(task: tuple[str, str, str]) -> dict[str, Any]:
    name, learner, on = task
    subject, (entrant,) = Preparation().subject(name, _table(name)), entrants_of(learner, seed=1)
    return evaluate(entrant, subject, explorer_partitions(subject, Protocol.parse(on), seed=1)).figures


def _beside(measured: float | None, printed: float | None, measure: str) -> str:
    digits = 0 if measure == "rules" else 3 if measure in ("mcc", "roc_area", "prc_area", "rmse") else 2
    return " [".join("-" if value is None else f"{value:.{digits}f}" for value in (measured, printed)) + "]"


@dataclass(frozen=True)
class Reproduction:
    generations: int
    n_jobs: int
    encoding_folder: Path | None

    def _learners(self, extra: str = "") -> dict[str, str]:
        ours = {name: f"{text} --generations {self.generations}{extra}" for name, text in published.VARIANTS.items()}
        return ours | {name: name for name in BASELINES}

    def _run(self, label: str, work: Callable[[Any], Any], tasks: Sequence[Any]) -> dict[Any, Any]:
        outcomes = {}
        with progress.bar(label, len(tasks)) as report:
            for task, outcome in run_tasks(work, tasks, self.n_jobs):
                if isinstance(outcome, Failure):
                    raise InputError(f"{label}: {outcome.message}")
                outcomes[task] = outcome
                report(len(outcomes))
        return outcomes

    def times(self) -> list[Block]:
        learners, seeds = self._learners(), range(1, HYPERVOLUME_SEEDS + 1)
        variants = {name: learners[name] for name in published.VARIANTS}
        variants |= {f"{v}, printed crowding": f"{learners[v]} --crowding printed" for v in ALSO_AS_PRINTED}
        tasks = [(data, learner, seed) for data in MAX_RULES for learner in variants.values() for seed in seeds]
        outcomes, rows = self._run("Table 4", _timed_search, tasks), []
        for data, printed in published.TABLE_4_SECONDS.items():
            for (variant, learner), seconds in zip_longest(variants.items(), printed):
                ours, ratios = np.array([outcomes[data, learner, seed] for seed in seeds]).T
                spread = f"{ratios.mean():.4f}", f"{ratios.std(ddof=1):.4f}"
                rows.append([f"{data}, {variant}", _beside(ours.mean(), seconds, "seconds"), *spread])
        return [
            Heading("Table 4: run time, and the hypervolume comparison"),
            Paragraph(f"Means of {HYPERVOLUME_SEEDS} seeds, on training data. A lower hypervolume ratio is better."),
            Table(["", "CPU seconds", "hypervolume ratio", "its standard deviation"], rows),
        ]

    def training(self, data: str, number: int, shown: str) -> list[Block]:
        learners, printed = self._learners(f" --max-rules {MAX_RULES[data]}"), published.TRAINING[data]
        outcomes = self._run(f"Table {number}", _explorer_run, [(data, text, "training") for text in learners.values()])
        rows = [
            [name, *(_beside(outcomes[data, text, "training"][m], printed[m][index], m) for m in printed)]
            for index, (name, text) in enumerate(learners.items())
        ]
        return [
            Heading(f"Tables {number} and {number + 2}: {data}, training figures"),
            Table(["", *printed], rows),
            Listing(f"The model of {shown}:", outcomes[data, learners[shown], "training"]["model"]),
        ]

    def held_out(self, data: str, number: int, on: str, runs: int) -> list[Block]:
        learners, printed = self._learners(f" --max-rules {MAX_RULES[data]}"), published.HELD_OUT[data]
        experiment = Experiment([_table(data)], learners, on=on, runs=runs)
        frame = experiment.run(n_jobs=self.n_jobs, verbose=progress.is_shown()).to_pandas()
        scores = {m: frame[m].to_numpy().reshape(len(learners), -1) for m in printed}
        rows = [
            [name, *(_beside(scores[m][index].mean(), printed[m][index], m) for m in printed)]
            for index, name in enumerate(learners)
        ]
        chain = significance_chain(type(frame)(scores["Percent_correct"].T, columns=list(learners)))
        return [
            Heading(f"Table {number}: {data}, held out ({runs} x {on})"),
            Table(["", *(measure.replace("_", " ") for measure in printed)], rows),
            Paragraph(" ".join(["Percent correct:", *chain.sentences])),
        ]

    def further_sets(self) -> list[Block]:
        learners = self._learners()
        lines = [
            (data, name, rules, percent)
            for data, (variant, all_rules, percents) in published.TABLE_15.items()
            for name, rules, percent in zip([variant, *BASELINES], all_rules, percents, strict=True)
        ]
        slowest_first = [(data, learners[name], "cv:10") for data, name, _, _ in reversed(lines)]
        outcomes, rows = self._run("Table 15", _explorer_run, slowest_first), []
        for data, name, rules, percent in lines:
            ours = outcomes[data, learners[name], "cv:10"]
            figures = _beside(ours["rules"], rules, "rules"), _beside(ours["percent_correct"], percent, "percent")
            rows.append([f"{data}, {name}", *figures])
        return [Heading("Table 15: held out (cv:10)"), Table(["", "rules", "percent correct"], rows)]

    def blocks(self, parts: Sequence[str]) -> list[Block]:
        """`parts` are table numbers, "lengths" or "encodings". Tables 7 and 8 are the models of Tables 5 and 6."""
        files = sorted((self.encoding_folder or example_folder()).glob("*.arff"))
        if not self.encoding_folder:
            files = [path for path in files if load(path).class_attribute.is_coded]
        builders: dict[str, Callable[[], list[Block]]] = {
            "4": self.times,
            "5": lambda: self.training("breast-cancer", 5, "NSGA-II-RMSE"),
            "6": lambda: self.training("monk2", 6, "ENORA-RMSE"),
            "9": lambda: self.held_out("breast-cancer", 9, "cv:10", 3),
            "10": lambda: self.held_out("monk2", 10, "split:66", 10),
            "15": self.further_sets,
            "lengths": lambda: lengths(files),
            "encodings": lambda: errors_and_rules(files, self.n_jobs),
        }
        wanted = {{"7": "5", "8": "6"}.get(part, part) for part in parts} or set(builders)
        legend = Paragraph(f"Measured figures, with the published ones in brackets. Generations: {self.generations:,}.")
        return [legend, *(block for part, build in builders.items() if part in wanted for block in build())]
