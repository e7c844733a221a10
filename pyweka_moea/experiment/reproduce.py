"""Reruns the experiments of both papers. A cell gives our figure, then the published one in brackets."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pyweka_moea.errors import InputError
from pyweka_moea.experiment import published
from pyweka_moea.experiment.published import MAX_RULES, TABLES
from pyweka_moea.experiment.report.blocks import Block, Heading, Illustration, Listing, Paragraph, Table
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.statistics import LEVEL, friedman_p, nemenyi, shapiro_p
from pyweka_moea.experiment.report.tables import p_cell
from pyweka_moea.experiment.reproduce_encodings import errors_and_rules, lengths
from pyweka_moea.experiment.reproduce_runs import ExplorerRun, Runner, papers_table
from pyweka_moea.experiment.results import Results
from pyweka_moea.formats.loading import example_folder, load
from pyweka_moea.learners.registry import BASELINES

HYPERVOLUME_SEEDS = 10  # the paper has one, which cannot tell two searches apart; more cost time in proportion
ALSO_AS_PRINTED = ("ENORA-ACC", "NSGA-II-ACC")
PROTOCOL = (
    "As in the first paper, breast-cancer's missing values are replaced over the whole table before it is divided, so "
    "its test rows help to choose the replacements. `evaluate` and `compare` fit a filter inside each fold instead. "
    "monk2's class is moved to the first column: JRip's rules there fit noise, and change with the order of the "
    "columns. In this order its training figures are the paper's. Its held-out ones still differ a little."
)
EXPLORER_NOTE = (
    "The paper counts OneR's model as one rule and ZeroR's as none. We count each of OneR's branches, and ZeroR's "
    "default. Where a class is never predicted, its precision, F and MCC count as 0, as in the paper."
)
EXPLORER_HEADERS = ["rules", "correct %", "TP", "FP", "precision", "recall", "F", "MCC", "ROC", "PRC", "RMSE"]
_DIGITS = {"rules": 0, "percent_correct": 2}
_ALIASES = {"figures": ["4"], "7": ["5"], "8": ["6"], "appendix": ["9", "10"]}


def _beside(measured: float | None, printed: float | None, digits: int) -> str:
    ours, theirs = (
        "-" if value is None or math.isnan(value) else f"{value:z.{digits}f}" for value in (measured, printed)
    )
    return f"{ours} [{theirs}]"


def _explorer_cells(figures: dict[str, Any], printed: Sequence[float]) -> list[str]:
    return [
        _beside(figures.get(f"mean_{measure}", figures[measure]), value, _DIGITS.get(measure, 3))
        for measure, value in zip(TABLES["measures"], printed, strict=True)
    ]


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


def _test_cells(p: float, printed: float) -> list[str]:
    ours, theirs = ("rejected" if value < LEVEL else "not rejected" for value in (p, printed))
    return [f"{p:.4g} [{printed:.4g}]", f"{ours} [{theirs}]"]


def _appendix_tables(comparison: Comparison, printed: dict[str, Any], first: int) -> list[Block]:
    """The four tables of one measure on one data set, numbered from `first`."""
    scores = comparison.ranked_scores[1]
    learners = list(scores)
    p_values = nemenyi(scores)
    normality = [[name, *_test_cells(shapiro_p(scores[name]), printed["shapiro"][name])] for name in learners]
    overall = [["Friedman", *_test_cells(friedman_p(scores), printed["friedman"])]]
    triangle, differing = [], []
    for learner in learners[1:]:
        cells = [""] * (len(learners) - 1)
        for column, theirs in enumerate(printed["nemenyi"][learner]):
            pair = learner, learners[column]
            cells[column] = f"{p_cell(p_values.loc[pair])} [{p_cell(theirs)}]"
            if min(p_values.loc[pair], theirs) < LEVEL:
                differing.append(
                    [*sorted(pair, key=comparison.mean_ranks.get), *_test_cells(p_values.loc[pair], theirs)]
                )
        triangle.append([learner, *cells])
    tables = {
        "Shapiro-Wilk test of normality": Table(["", "p", "null hypothesis"], normality),
        "Friedman's test": Table(["", "p", "null hypothesis"], overall),
        "Nemenyi's p-values": Table(["", *learners[:-1]], triangle),
        "pairs that differ here or in the paper": Table(["better here", "worse", "p", "null hypothesis"], differing),
    }
    about = f"{next(iter(comparison.scores))}, {comparison.metric.title}"
    return [
        replace(table, title=f"Table A{number}: {about}, {title}", label=f"A{number}")
        for number, (title, table) in enumerate(tables.items(), first)
    ]


@dataclass(frozen=True)
class Reproduction:
    runner: Runner
    encoding_folder: Path | None

    def _learners(self, extra: str = "") -> dict[str, str]:
        ours = {name: self.runner.with_budget(text + extra) for name, text in published.VARIANTS.items()}
        return ours | {name: name for name in BASELINES}

    def _experiment(self, label: str, names: Sequence[str], learners: dict[str, str], on: str, runs: int) -> Results:
        results = self.runner.experiment(label, {name: papers_table(name) for name in names}, learners, on, runs)
        for (data, learner), reason in results.failures.items():
            raise InputError(f"{learner} failed on {data}: {reason}")
        return results

    def times(self) -> list[Block]:
        learners = self._learners()
        variants = {name: learners[name] for name in published.VARIANTS}
        variants |= {f"{v}, printed crowding": f"{learners[v]} --crowding printed" for v in ALSO_AS_PRINTED}
        results = self._experiment("table-4", list(MAX_RULES), variants, "training", HYPERVOLUME_SEEDS)
        runs = results.to_pandas().groupby(["Dataset", "Learner"])
        rows = []
        for data, variant in itertools.product(MAX_RULES, variants):
            seeds = runs.get_group((data, variant))
            seconds = _beside(seeds["UserCPU_Time_training"].mean(), TABLES["seconds"][data].get(variant), 2)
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
        learners = self._learners(f" --max-rules {MAX_RULES[data]}")
        runs = {name: ExplorerRun(data, text, "training") for name, text in learners.items()}
        figures = self.runner.explore(f"Table {number}", list(runs.values()))
        rows = [[name, *_explorer_cells(figures[run], TABLES["training"][data][name])] for name, run in runs.items()]
        title = f"Tables {number} and {number + 2}: {data}, training figures"
        return [
            Table(["", *EXPLORER_HEADERS], rows, title, [EXPLORER_NOTE]),
            Listing(f"The model of {shown}:", figures[runs[shown]]["model"]),
        ]

    def held_out(self, data: str, number: int, on: str, runs: int, appendix: int) -> list[Block]:
        learners, measures = self._learners(f" --max-rules {MAX_RULES[data]}"), TABLES["held_out_measures"]
        frame = self._experiment(f"table-{number}", [data], learners, on, runs).to_pandas()
        means = frame.groupby("Learner")[measures].mean()
        rows = [
            [name, *(_beside(ours, theirs, 2) for ours, theirs in zip(means.loc[name], printed, strict=True))]
            for name, printed in TABLES["held_out"][data].items()
        ]
        headers = ["", *(measure.replace("_", " ") for measure in measures)]
        note = "The serialized sizes of ENORA and NSGA-II are of our Java classes, and the paper's of its authors'."
        blocks: list[Block] = [Table(headers, rows, f"Table {number}: {data}, held out ({runs} x {on})", [note])]
        for place, (measure, printed) in enumerate(TABLES["tests"][data].items()):
            blocks += _appendix_tables(Comparison.of(frame, measure), printed, appendix + 4 * place)
        return blocks

    def further_sets(self) -> list[Block]:
        learners, printed = self._learners(), TABLES["cross_validated"]
        runs = {(data, name): ExplorerRun(data, learners[name], "cv:10") for data in printed for name in printed[data]}
        figures = self.runner.explore("Table 15", list(reversed(runs.values())))  # the slowest first
        rows = [
            [f"{data}, {name}", *_explorer_cells(figures[run], printed[data][name])]
            for (data, name), run in runs.items()
        ]
        return [Table(["", *EXPLORER_HEADERS], rows, "Table 15: held out (cv:10)", [EXPLORER_NOTE])]

    def black_boxes(self) -> list[Block]:
        learners = {"ENORA-ACC": self._learners()["ENORA-ACC"]} | {name: name for name in published.BLACK_BOXES}
        runs = {data: [ExplorerRun(data, text, "cv:10") for text in learners.values()] for data in MAX_RULES}
        figures = self.runner.explore("Black boxes", list(itertools.chain(*runs.values())))
        rows = [[data, *(f"{figures[run]['percent_correct']:.2f}" for run in runs[data])] for data in runs]
        note = f"The paper says only that both black boxes stay below {published.BLACK_BOX_PERCENT} % on both tables."
        return [Table(["", *learners], rows, "Section 5: percent correct beside two black boxes (cv:10)", [note])]

    def _with_budget_said(self, block: Block) -> Block:
        """A table may be read or copied alone, so each one says if its two sides had different budgets."""
        if not isinstance(block, Table) or self.runner.generations in (None, published.GENERATIONS):
            return block
        note = (
            f"Our ENORA and NSGA-II ran for {self.runner.generations:,} generations and the paper's for "
            f"{published.GENERATIONS:,}, so their figures cannot be compared."
        )
        return replace(block, notes=[*block.notes, note])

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
            "black-boxes": self.black_boxes,
        }
        second: dict[str, Callable[[], list[Block]]] = {
            "lengths": lambda: lengths(files),
            "encodings": lambda: errors_and_rules(files, self.runner),
        }
        wanted = {name for part in parts for name in _ALIASES.get(part, [part])} or {*first, *second}
        blocks: list[Block] = []
        if wanted & first.keys():
            legend = "Measured figures, with the published ones in brackets."
            blocks += [Heading("Jiménez et al. (2018)"), Paragraph(legend), Paragraph(PROTOCOL)]
            built = [block for part, build in first.items() if part in wanted for block in build()]
            blocks += map(self._with_budget_said, built)
        if wanted & second.keys():
            legend = f"The figures are our own, on the tables named. HIDER* is `{self.runner.with_budget('hider')}`."
            blocks += [Heading("Aguilar-Ruiz et al. (2007)"), Paragraph(legend)]
            blocks += [block for part, build in second.items() if part in wanted for block in build()]
        return blocks
