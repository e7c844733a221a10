"""What a user should know about a fit's result."""

import numpy as np

from pyweka_moea.data.dataset import MISSING, Dataset
from pyweka_moea.errors import warn
from pyweka_moea.models.front import Front

IGNORED_RECALL = 0.1
FEWEST_ROWS = 10  # a class with fewer is too small for any learner to find
MOST_ROWS_READ = 100_000


def note_ignored_class(data: Dataset, front: Front) -> None:
    """Fewest mistakes often means never naming a rare class, which is seldom what its user wants."""
    model = front.model_
    if model.objective != "accuracy" or front.options.get("class_weight"):
        return
    sample = data.take(slice(None, None, 1 + len(data) // MOST_ROWS_READ))
    predicted, actual = model.decide(model.distribution(sample)), sample.columns[sample.class_index]
    ignored = []
    for label, code in enumerate(model.schema.seen):
        weights = sample.weights[actual == code]
        recall = weights @ (predicted[actual == code] == label) / max(weights.sum(), 1e-300)
        if np.count_nonzero(weights) >= FEWEST_ROWS and recall < IGNORED_RECALL:
            ignored.append((recall, model.schema.class_names[label]))
    if ignored:
        recall, name = min(ignored)
        warn(
            f"{data.source}: the model finds {100 * recall:.0f} % of the training rows of class {name!r}; "
            "to rank rows by their risk instead, use the learner risklist or scorecard"
        )


def note_lost_ticks(data: Dataset, front: Front) -> None:
    """For a learner that fills every gap with the mode, which leaves a ticked-or-blank column constant."""
    columns = zip(data.attributes, data.columns, strict=True)
    ticks = [a.name for a, column in columns if len(a.values) == 1 and a != data.class_attribute and MISSING in column]
    if ticks:
        warn(
            f"{data.source}: {front.learner} fills gaps with the mode, so it cannot use columns that are ticked or "
            f"blank, such as {ticks[0]!r}; our other learners can"
        )
