"""Reruns the experiments of both papers. A cell gives our figure, then the published one in brackets."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pyweka_moea import progress
from pyweka_moea.data.dataset import Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.experiment import published
from pyweka_moea.experiment.entrants.naming import entrants_of
from pyweka_moea.experiment.experiment import Experiment
from pyweka_moea.experiment.explorer import evaluate
from pyweka_moea.experiment.partitions import explorer_partitions
from pyweka_moea.experiment.preparation import Preparation
from pyweka_moea.experiment.report.blocks import Block, Heading, Illustration, Listing, Paragraph, Table
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.statistics import LEVEL, friedman_p, nemenyi, shapiro_p
from pyweka_moea.experiment.report.tables import nemenyi_table, p_cell
from pyweka_moea.experiment.reproduce_encodings import errors_and_rules, lengths
from pyweka_moea.experiment.results import Results
from pyweka_moea.experiment.workers import Failure, run_tasks
from pyweka_moea.formats.loading import example_folder, load
from pyweka_moea.learners.registry import BASELINES
from pyweka_moea.weka.protocol import Protocol

MAX_RULES = {"breast-cancer": 2, "monk2": 9}
HYPERVOLUME_SEEDS = 10
ALSO_AS_PRINTED = ("ENORA-ACC", "NSGA-II-ACC")
PROTOCOL = (
    "As in the first paper, breast-cancer's missing values are replaced over the whole table before it is divided, so "
    "its test rows help to choose the replacements. `evaluate` and `compare` fit a filter inside each fold instead."
)
_ALIASES = {"figures": ["4"], "7": ["5"], "8": ["6"], "appendix": ["9", "10"]}


@cache
def _table(name: str) -> Dataset:
    from pyweka_moea.weka.instances import filtered

    data = load(example_folder() / f"{name}.arff")
    return filtered("ReplaceMissingValues", data)[0] if name == "breast-cancer" else data


def _explorer_run(job: tuple[str, str, str]) -> dict[str, Any]:
    name, learner, on = job
    protocol = Protocol.parse(on)
    entrants = entrants_of(learner, seed=1)
    task = Preparation().for_learners(entrants).task(name, _table(name), protocol)
    return evaluate(entrants[0], task, explorer_partitions(task, protocol, seed=1)).figures


def _beside(measured: float | None, printed: float | None, measure: str) -> str:
    digits = 0 if measure == "rules" else 3 if measure in ("mcc", "roc_area", "prc_area", "rmse") else 2
    return " [".join("-" if value is None else f"{value:.{digits}f}" for value in (measured, printed)) + "]"


def _front_blocks(results: Results, data: str, number: int) -> list[Block]:
    """The first seed's fronts, as a picture and as numbers."""
    from pyweka_moea.experiment.report.plots import first_fronts

    searches = results._searches()
    runs = {(data, variant): searches[data, variant] for variant in published.VARIANTS}
    sizes = sorted({size for found in runs.values() for size in found[0].sizes})
    rows = []
    for (_, variant), (first, *_) in runs.items():
        figures = dict(zip(first.sizes, first.figures, strict=True))
        cells = [f"{figures[size]:#.4g}" if size in figures else "" for size in sizes]
        rows.append([variant, f"{1 - first.hypervolume_steps[-1][1]:.4f}", *cells])
    note = "Each variant's own objective on the training rows, by the number of rules. HVR is the hypervolume ratio."
    return [
        Table(["", "HVR", *map(str, sizes)], rows, f"Figure {number}: {data}, the fronts of one run", [note]),
        Illustration("A ring marks the chosen model.", first_fronts(runs, list(published.VARIANTS)).images()),
    ]


def _appendix_tables(comparison: Comparison, printed_p: float, first: int) -> list[Block]:
    """The four tables of one measure on one data set, numbered from `first`."""
    scores = comparison.ranked_scores[1]
    ranks = comparison.mean_ranks
    p_values = nemenyi(scores)

    def verdict(p: float) -> str:
        return "rejected" if p < LEVEL else "not rejected"

    normality = [[learner, f"{(p := shapiro_p(folds)):.4g}", verdict(p)] for learner, folds in scores.items()]
    overall = [["Friedman", f"{(p := friedman_p(scores)):.4g} [{printed_p:.4g}]", verdict(p)]]
    differing = [
        [*sorted(pair, key=ranks.get), p_cell(p_values.loc[pair])]
        for pair in itertools.combinations(scores, 2)
        if p_values.loc[pair] < LEVEL
    ]
    tables = {
        "Shapiro-Wilk test of normality": Table(["", "p", "null hypothesis"], normality),
        "Friedman's test": Table(["", "p", "null hypothesis"], overall),
        "Nemenyi's p-values": nemenyi_table(comparison),
        "significant differences": Table(["better", "worse", "p"], differing),
    }
    about = f"{next(iter(comparison.scores))}, {comparison.metric.title}"
    return [
        replace(table, title=f"Table A{number}: {about}, {title}", label=f"A{number}")
        for number, (title, table) in enumerate(tables.items(), first)
    ]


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

    def _experiment(self, tables: dict[str, Dataset], learners: dict[str, str], on: str, runs: int) -> Results:
        results = Experiment(tables, learners, on=on, runs=runs).run(n_jobs=self.n_jobs, verbose=progress.is_shown())
        for (data, learner), reason in results.failures.items():
            raise InputError(f"{learner} failed on {data}: {reason}")
        return results

    def times(self) -> list[Block]:
        learners = self._learners()
        variants = {name: learners[name] for name in published.VARIANTS}
        variants |= {f"{v}, printed crowding": f"{learners[v]} --crowding printed" for v in ALSO_AS_PRINTED}
        results = self._experiment({data: _table(data) for data in MAX_RULES}, variants, "training", HYPERVOLUME_SEEDS)
        runs = results.to_pandas().groupby(["Dataset", "Learner"])
        rows = []
        for data, printed in published.TABLE_4_SECONDS.items():
            for variant, printed_seconds in itertools.zip_longest(variants, printed):
                seeds = runs.get_group((data, variant))
                seconds = _beside(seeds["UserCPU_Time_training"].mean(), printed_seconds, "seconds")
                ratios = 1 - seeds["Hypervolume"]
                rows.append([f"{data}, {variant}", seconds, f"{ratios.mean():.4f}", f"{ratios.std():.4f}"])
        headers = ["", "CPU seconds", "hypervolume ratio", "its standard deviation"]
        note = f"Means of {HYPERVOLUME_SEEDS} seeds, on training data. A lower hypervolume ratio is better."
        return [
            *_front_blocks(results, "breast-cancer", 3),
            *_front_blocks(results, "monk2", 4),
            Table(headers, rows, "Table 4: run time, and the hypervolume comparison", [note]),
        ]

    def training(self, data: str, number: int, shown: str) -> list[Block]:
        learners, printed = self._learners(f" --max-rules {MAX_RULES[data]}"), published.TRAINING[data]
        outcomes = self._run(f"Table {number}", _explorer_run, [(data, text, "training") for text in learners.values()])
        rows = [
            [name, *(_beside(outcomes[data, text, "training"][m], printed[m][index], m) for m in printed)]
            for index, (name, text) in enumerate(learners.items())
        ]
        return [
            Table(["", *printed], rows, f"Tables {number} and {number + 2}: {data}, training figures"),
            Listing(f"The model of {shown}:", outcomes[data, learners[shown], "training"]["model"]),
        ]

    def held_out(self, data: str, number: int, on: str, runs: int, appendix: int) -> list[Block]:
        learners, printed = self._learners(f" --max-rules {MAX_RULES[data]}"), published.HELD_OUT[data]
        frame = self._experiment({data: _table(data)}, learners, on, runs).to_pandas()
        means = frame.groupby("Learner")[list(printed)].mean()
        rows = [
            [name, *(_beside(means.loc[name, m], printed[m][index], m) for m in printed)]
            for index, name in enumerate(learners)
        ]
        headers = ["", *(measure.replace("_", " ") for measure in printed)]
        blocks: list[Block] = [Table(headers, rows, f"Table {number}: {data}, held out ({runs} x {on})")]
        for place, (measure, printed_p) in enumerate(zip(printed, published.FRIEDMAN[data], strict=True)):
            blocks += _appendix_tables(Comparison.of(frame, measure), printed_p, appendix + 4 * place)
        return blocks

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
        return [Table(["", "rules", "percent correct"], rows, "Table 15: held out (cv:10)")]

    def blocks(self, parts: Sequence[str]) -> list[Block]:
        """Tables 7 and 8 are the models of Tables 5 and 6. Figures come with Table 4, the appendix with 9 and 10."""
        files = sorted((self.encoding_folder or example_folder()).glob("*.arff"))
        if not self.encoding_folder:
            files = [path for path in files if load(path).class_attribute.is_coded]
        first: dict[str, Callable[[], list[Block]]] = {
            "4": self.times,
            "5": lambda: self.training("breast-cancer", 5, "NSGA-II-RMSE"),
            "6": lambda: self.training("monk2", 6, "ENORA-RMSE"),
            "9": lambda: self.held_out("breast-cancer", 9, "cv:10", 3, appendix=1),
            "10": lambda: self.held_out("monk2", 10, "split:66", 10, appendix=13),
            "15": self.further_sets,
        }
        second: dict[str, Callable[[], list[Block]]] = {
            "lengths": lambda: lengths(files),
            "encodings": lambda: errors_and_rules(files, self.n_jobs),
        }
        wanted = {name for part in parts for name in _ALIASES.get(part, [part])} or {*first, *second}
        blocks: list[Block] = []
        if wanted & first.keys():
            legend = f"Measured figures, with the published ones in brackets. Generations: {self.generations:,}."
            blocks += [Heading("Jiménez et al. (2018)"), Paragraph(legend), Paragraph(PROTOCOL)]
            blocks += [block for part, build in first.items() if part in wanted for block in build()]
        if wanted & second.keys():
            legend = "The figures are our own, on the tables named, with HIDER*'s default settings."
            blocks += [Heading("Aguilar-Ruiz et al. (2007)"), Paragraph(legend)]
            blocks += [block for part, build in second.items() if part in wanted for block in build()]
        return blocks
