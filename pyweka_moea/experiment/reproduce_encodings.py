"""The second paper's two comparisons of natural and hybrid encoding (Aguilar-Ruiz et al., Sections V-B and VI)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pyweka_moea import progress
from pyweka_moea.experiment import published
from pyweka_moea.experiment.experiment import Experiment
from pyweka_moea.experiment.report.document import Block, Heading, Paragraph, Table
from pyweka_moea.formats.loading import load
from pyweka_moea.search.encoding.training import prepare

LEARNERS = {"natural": "hider", "hybrid": "hider --encoding hybrid", "J48": "J48"}
MEASURES = {"Percent_incorrect": "error %", "Rules": "rules"}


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
    return [
        Heading("Natural against hybrid encoding: genes in an individual"),
        Table(["", "continuous", "discrete", "discrete values", "hybrid genes", "natural genes"], rows),
        Paragraph(
            f"Over these sets a natural individual is {100 * (hybrid - natural) / max(hybrid, 1):.0f} % shorter "
            f"[more than {published.PERCENT_SHORTER} %, on the paper's own sets]."
        ),
    ]


def errors_and_rules(files: Sequence[Path], n_jobs: int) -> list[Block]:
    frame = Experiment(files, LEARNERS, runs=1).run(n_jobs=n_jobs, verbose=progress.is_shown()).to_pandas()
    means = frame.groupby(["Dataset", "Learner"])[list(MEASURES)].mean().unstack()
    means = means[[(measure, learner) for measure in MEASURES for learner in LEARNERS]]
    rows = [[name, *(f"{value:.1f}" for value in row)] for name, row in [*means.iterrows(), ("mean", means.mean())]]
    return [
        Heading("Natural against hybrid encoding: held-out error and rules (cv:10)"),
        Table(["", *(f"{learner} {MEASURES[measure]}" for measure, learner in means.columns)], rows),
    ]
