"""The second paper's two comparisons of natural and hybrid encoding (Aguilar-Ruiz et al., Sections V-B and VI)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pyweka_moea.encoding.training import prepare
from pyweka_moea.experiment import published
from pyweka_moea.experiment.report.blocks import Block, Paragraph, Table
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.statistics import significance_chain
from pyweka_moea.experiment.report.tables import measure_table
from pyweka_moea.experiment.reproduce_runs import Runner
from pyweka_moea.formats.loading import load

ENCODINGS = {"natural": "hider", "hybrid": "hider --encoding hybrid"}
LEARNERS = ENCODINGS | {"J48": "J48"}
MEASURES = {"Percent_incorrect": "error %", "Rules": "rules", "UserCPU_Time_millis_training": "CPU ms"}


def _genes(path: Path) -> list[int]:
    """Continuous and discrete attributes, the latter's values, and the genes of a hybrid and a natural individual."""
    features = prepare(load(path), None).without_constants().features
    values = [feature.n_codes for feature in features if feature.edges is None]
    continuous = len(features) - len(values)
    return [continuous, len(values), sum(values), 2 * continuous + sum(values), len(features)]


def lengths(files: Sequence[Path]) -> list[Block]:
    counts = np.array([_genes(path) for path in files])
    hybrid, natural = counts[:, -2:].sum(axis=0)
    rows = [[path.stem, *map(str, row)] for path, row in zip(files, counts.tolist(), strict=True)]
    headers = ["", "continuous", "discrete", "discrete values", "hybrid genes", "natural genes"]
    shorter = 100 * (hybrid - natural) / max(hybrid, 1)
    note = (
        f"Over these {len(files)} sets a natural individual is {shorter:.0f} % shorter. "
        f"The paper found more than {published.PERCENT_SHORTER} % on its own sets."
    )
    return [Table(headers, rows, "Natural against hybrid encoding: genes in an individual", [note])]


def errors_and_rules(files: Sequence[Path], runner: Runner) -> list[Block]:
    learners = LEARNERS | {name: runner.with_budget(text) for name, text in ENCODINGS.items()}
    frame = runner.experiment("encodings", {path.stem: path for path in files}, learners, "cv:10", 1).to_pandas()
    means = frame.groupby(["Dataset", "Learner"])[list(MEASURES)].mean().unstack()
    means = means[[(measure, learner) for measure in MEASURES for learner in LEARNERS]]
    rows = [[name, *(f"{value:.1f}" for value in row)] for name, row in [*means.iterrows(), ("mean", means.mean())]]
    headers = ["", *(f"{learner} {MEASURES[measure]}" for measure, learner in means.columns)]
    title = "Natural against hybrid encoding: held-out error, rules and the cost of training (cv:10)"
    blocks: list[Block] = [Table(headers, rows, title)]
    for measure in ("Percent_incorrect", "Rules"):
        comparison = Comparison.of(frame, measure, baseline="J48")
        across = significance_chain(comparison.means[["natural", "J48"]]).sentences
        blocks += [measure_table(comparison), Paragraph(" ".join(["Natural against J48, across the sets:", *across]))]
    return blocks
