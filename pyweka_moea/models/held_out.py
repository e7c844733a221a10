"""What validation showed of a model: its figures on held-out rows, and how far it was corrected for them."""

import math
from typing import Annotated

from msgspec import Meta, Struct

from pyweka_moea.metrics.intervals import wilson_interval

Share = Annotated[float, Meta(ge=0, le=1)]
UNVALIDATED_INFLATION = 1.0


class HeldOut(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The whole fit was repeated without each fold, and the model of this one's size or pick predicted that fold."""

    folds: Annotated[int, Meta(ge=1)]  # 1 is a single split
    figures: dict[str, float | None]  # named as in `metrics`; None where undefined
    shrinkage: Annotated[float, Meta(gt=0)] = 1.0  # the factor by which the model's scores were pulled to the average
    widening: Annotated[float, Meta(gt=0)] = 1.0  # the factor by which a number's ranges were widened
    inflation: Annotated[float, Meta(ge=1)] = 1.0  # a band's variance on new rows, over that of a band fixed beforehand
    # Of two classes: the share of rows, riskiest first, that held none of the positives, and each further equal step.
    gains: tuple[Share, ...] = ()

    def named(self) -> dict[str, float]:
        """The figures, with NaN for those that are undefined."""
        return {name: math.nan if value is None else value for name, value in self.figures.items()}


def band_interval(risk: float, rows: float, held_out: HeldOut | None) -> tuple[float, float]:
    """Where a band's rate on new rows should lie, given the model's risk for it and its independent training rows.

    The search chose the band because its rate was extreme, so its rows are worth fewer than they number.
    """
    evidence = rows / (UNVALIDATED_INFLATION if held_out is None else held_out.inflation)
    return wilson_interval(risk * evidence, evidence)
