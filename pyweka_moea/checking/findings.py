"""What the rows show of each model of a front. Each part is worked out when it is first asked for."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.checking.drift import BINS, Drift, drift_of, even_bands
from pyweka_moea.checking.lines import CheckedLine, keys_of, lines_of, training_sums, true_outputs
from pyweka_moea.checking.rows import CheckedRows, numbered
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text, printable
from pyweka_moea.metrics.curves import decision_curve
from pyweka_moea.metrics.figures import Predicted
from pyweka_moea.metrics.intervals import Interval, Sample, flattened
from pyweka_moea.metrics.names import AT, Figure, at_horizon, describe
from pyweka_moea.metrics.reporting import figures_in
from pyweka_moea.metrics.shift import Shift
from pyweka_moea.models.model import Model
from pyweka_moea.models.rule_list import FirstMatch
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.schema.schema import affirmative_class

FEW_ROWS = 30
SURVIVAL_BANDS = 4  # more curves than this cannot be told apart
OF_TRUE_RISKS = ("calibration_", "observed", "expected", "net_benefit")  # figures that class weights must not tilt
OF_ANY_CLASS = ("log_loss", "base_log_loss", "brier", "percent_correct")  # the same whichever class is positive
OF_EITHER_CLASS = ("roc_area", "gini", "ks", "calibration_slope")


class Merged(NamedTuple):
    """Rows with one prediction and one outcome, as one row. A large table has few of them."""

    sample: Sample
    predicted: Predicted
    examples: Array  # for each, one of the checked rows

    def take(self, selected: Array) -> "Merged":
        return Merged(self.sample.take(selected), self.predicted.take(selected), self.examples[selected])


class PredictionBand(NamedTuple):
    name: str
    rows: Merged


@dataclass(frozen=True, eq=False)
class Finding:
    model: Model
    rows: CheckedRows
    positive: int | None
    own_positive: int | None  # the threshold's class, or else the model's
    output: int  # the column of the predictions that is plotted: a class, the mean or rate, or the last horizon's risk

    @cached_property
    def as_validated(self) -> "Finding":
        """A verdict must not change with the class that a reader asks about."""
        return self if self.positive == self.own_positive else finding_of(self.model, self.rows)

    @cached_property
    def levels(self) -> tuple[Array, Array]:
        """A number for each row, and the model's key for each number. So it predicts only one row of each."""
        if not self.model.rules:  # a classifier of Weka's, which may need the table's own texts
            outputs, level_of_row = np.unique(self.model.distribution(self.rows.table), axis=0, return_inverse=True)
            return level_of_row.ravel(), outputs
        examples, level_of_row = numbered(self.keys)
        columns = {index: self.rows.columns[index][examples] for index in self.model.used_attributes}
        return level_of_row.astype(np.int32), self.model.keys(columns, len(examples))

    @cached_property
    def keys(self) -> Array:
        return keys_of(self.model, self.rows)

    def merged(self, groups: Array | None = None) -> Merged:
        """Rows of different `groups` stay apart."""
        level_of_row, keys = self.levels
        outputs = self.model.predictions(keys)
        outcomes = self.rows.outcome_numbers
        if groups is not None:
            outcomes = numbered(outcomes * (groups.max() + 1) + groups)[1]
        examples, merged_into = numbered(outcomes * len(outputs) + level_of_row)
        own = self.rows.outcomes.take(examples)
        outputs = outputs[level_of_row[examples]]
        decisions = self.model.decide(outputs) if self.model.schema.has_classes else None
        predicted = Predicted(
            own.values, own.spans, outputs, self.positive, decisions, None, self.model.schema.horizons, own.entries
        )
        return Merged(self.rows.sample.merged(merged_into, len(examples)), predicted, examples)

    @cached_property
    def whole(self) -> Merged:
        return self.merged()

    def unweighted(self, predicted: Predicted) -> Predicted:
        """With the true risks, and the true risk at which the decision turns."""
        predicted = predicted._replace(predictions=true_outputs(self.model, predicted.predictions))
        if len(self.model.schema.seen) != 2:
            return predicted
        point = self.model.threshold
        turning = np.full(2, 0.5)
        if point:
            turning = np.where(np.arange(2) == point.positive, point.probability, 1 - point.probability)
        return predicted._replace(threshold=float(true_outputs(self.model, turning[None])[0, self.output]))

    def figures_of(self, rows: Merged) -> dict[str, float]:
        sample, predicted, _ = rows
        true = self.unweighted(predicted)
        if self.rows.has_outcomes:
            figures = figures_in(self.model.family.reporting, sample, true)
            if true.predictions is not predicted.predictions:
                weighted = figures_in(self.model.family.reporting, sample, predicted)
                figures |= {name: value for name, value in weighted.items() if not name.startswith(OF_TRUE_RISKS)}
        else:
            figures = {"rows": float(sample.weights.sum()), "effective_rows": sample.effective_rows()}
            for output, horizon in self.outputs.items():
                name = at_horizon("expected", **horizon) if horizon else "expected"
                figures[name] = sample.mean(true.predictions[:, output]).value
            if self.positive is not None:
                figures |= flattened({"called_positive": sample.rate(predicted.is_called)})
        return figures | self._shift_of(rows).figures()

    @cached_property
    def figures(self) -> dict[str, float]:
        return self.figures_of(self.whole)

    @cached_property
    def held_out(self) -> dict[str, float]:
        """What the fit expected, as far as that is of the same class as `figures`."""
        held_out, schema = self.model.held_out, self.model.schema
        if held_out is None:
            return {}
        shared = OF_ANY_CLASS + OF_EITHER_CLASS if len(schema.seen) == 2 else OF_ANY_CLASS
        subjects = dict.fromkeys(held_out.at_threshold, self.own_positive)
        figures = held_out.named().items()
        return {n: v for n, v in figures if n.startswith(shared) or subjects.get(n, schema.positive) == self.positive}

    @property
    def gives_risks(self) -> bool:
        """Whether the plotted output is the probability of something."""
        return self.model.schema.has_classes or bool(self.model.schema.horizons)

    @property
    def is_only_a_class(self) -> bool:
        """Such a model's probabilities are 0 and 1, and are shown nowhere as risks."""
        return self.model.schema.has_classes and not self.model.has_probabilities

    def describe(self, name: str) -> Figure:
        figure = describe(name)
        is_like_output = name in ("observed", "expected", "mean_prediction")
        if horizon := name.partition(AT)[2]:
            return figure._replace(title=figure.title.replace(horizon, self.model.schema.time_text(float(horizon))))
        return figure._replace(is_share=self.gives_risks) if is_like_output else figure

    @property
    def outputs(self) -> dict[int, dict[str, float]]:
        """The columns of the predictions that can be calibrated, each with its horizon if it has one."""
        horizons = enumerate(self.model.schema.horizons, 1)
        return {output: {"horizon": horizon} for output, horizon in horizons} or {self.output: {}}

    def class_name(self, label: int) -> str:
        """A label such as 1 or yes says nothing without its column's name."""
        schema = self.model.schema
        name = schema.class_names[label]
        is_bare = name.isdigit() or (len(schema.seen) == 2 and affirmative_class(schema.class_names) is not None)
        return printable(f"{schema.target.name} = {name}" if is_bare else name)

    def noun(self, output: int) -> str:
        """What a column of the predictions gives."""
        schema = self.model.schema
        if schema.has_classes:
            return f"{'risk' if output == schema.positive else 'chance'} of {self.class_name(output)}"
        if schema.horizons:
            return f"risk by {printable(schema.time_text(schema.horizons[output - 1]))}"
        return self.model.scalar_family.NOUN

    def _shift_of(self, rows: Merged) -> Shift:
        """Between a list's rules, or between bands of the prediction that were about equal in training."""
        bands = self.model.bands()
        if bands is None:
            return Shift()
        then = self.model.family.rows(bands.sums)
        if isinstance(self.model, FirstMatch):
            band_of_row = self.keys[rows.examples]
        else:
            column = self.model.schema.positive or 0
            levels, level_of_band = np.unique(bands.predictions[:, column], return_inverse=True)
            then = np.bincount(level_of_band, then)
            tenths = even_bands(then)
            then = np.bincount(tenths, then)
            cuts = ((levels[1:] + levels[:-1]) / 2)[np.diff(tenths) > 0]
            band_of_row = np.searchsorted(cuts, rows.predicted.predictions[:, column])
        return Shift.between(then, np.bincount(band_of_row, rows.sample.weights * self.rows.rows_per_weight, len(then)))

    @cached_property
    def shift(self) -> Shift:
        return self._shift_of(self.whole)

    @cached_property
    def drift(self) -> dict[str, Drift]:
        schema = self.model.schema
        return {schema.attributes[i].name: drift_of(self.model, self.rows, i) for i in self.model.used_attributes}

    @cached_property
    def lines(self) -> list[CheckedLine]:
        return lines_of(self.model)

    def terms(self, line: CheckedLine, rows: Merged) -> Array:
        """Whether a list's rule decides each row, or how many times each gets a line's points."""
        if isinstance(self.model, FirstMatch):
            return self.keys[rows.examples] == line.number - 1
        terms = self.rows.terms(line.rule, self.model.schema)[rows.examples]
        return 1 - terms if line.is_unless else terms

    @cached_property
    def patterns(self) -> Array:
        """Equal for rows that meet the same lines. Two such rows may be merged, if they share their outcome."""
        hashes = np.zeros(len(self.rows), np.int64)
        if not isinstance(self.model, FirstMatch):
            for line, factor in zip(
                self.lines, np.random.default_rng(0).integers(2**48, size=len(self.lines)), strict=True
            ):
                hashes += factor * self.rows.terms(line.rule, self.model.schema)
        return numbered(hashes)[1]

    @cached_property
    def by_pattern(self) -> Merged:
        return self.merged(self.patterns)

    def compared(self, rows: Merged, output: int) -> dict[str, float]:
        """What the rows had, and what the model expected of them."""
        sample = rows.sample
        observed, expected = Interval(), math.nan
        if len(rows.examples) and self.rows.has_outcomes:
            true = self.unweighted(rows.predicted)
            observed, expected = self.model.family.reporting.observed_and_expected(sample, true, output)
        return flattened({"rows": sample.weights.sum(), "expected": expected, "observed": observed})

    @cached_property
    def confusion(self) -> Array | None:
        """`[actual, predicted]`."""
        sample, predicted, _ = self.whole
        if predicted.decisions is None or not self.rows.has_outcomes:
            return None
        n = len(self.model.schema.seen)
        return np.bincount(predicted.values * n + predicted.decisions, sample.weights, n * n).reshape(n, n)

    def _band_name(self, number: int, examples: Array) -> str:
        if not isinstance(self.model, FirstMatch | Scorecard):
            return f"Band {number + 1}"
        keys = np.unique(self.keys[examples]).tolist()
        if isinstance(self.model, Scorecard):
            base, per_point = self.model.score_line or (0, 1)
            ends = (number_text(round(base + per_point * total, 1)) for total in sorted({keys[0], keys[-1]}))
            return f"{'Score' if self.model.score_line else 'Total'} {' to '.join(ends)}"
        if len(keys) > SURVIVAL_BANDS:
            return f"{len(keys)} rules"
        return ", ".join(f"R{key + 1}" for key in keys)

    @cached_property
    def bands(self) -> list[PredictionBand]:
        """The rows in a few bands of about equal size, from the least prediction to the greatest."""
        if not self.rows.has_outcomes or self.is_only_a_class:
            return []
        rows = self.whole
        ranking = 0 if self.model.schema.horizons else self.output  # a late risk need not rise with the score
        level_of_row = numbered(self.unweighted(rows.predicted).predictions[:, ranking])[1]
        most = SURVIVAL_BANDS if self.model.schema.horizons else BINS
        n_bands = int(np.clip(rows.sample.effective_rows() // FEW_ROWS, SURVIVAL_BANDS, most))
        band_of_row = even_bands(np.bincount(level_of_row, rows.sample.weights), n_bands)[level_of_row]
        parts = (rows.take(band_of_row == band) for band in range(band_of_row.max() + 1))
        return [PredictionBand(self._band_name(number, part.examples), part) for number, part in enumerate(parts)]

    @cached_property
    def calibration(self) -> list[dict[str, Any]]:
        """Each band's prediction and outcome, by each horizon if there are any."""
        return [
            horizon | {"band": name} | self.compared(rows, output)
            for output, horizon in self.outputs.items()
            for name, rows in self.bands
        ]

    def decision_curve(self, output: int) -> dict[str, Array]:
        weights, true = self.whole.sample.weights, self.unweighted(self.whole.predicted)
        return self.rows.remembered((self, "curve", output), lambda: decision_curve(weights, true, output))

    @property
    def has_decision_curve(self) -> bool:
        is_of_one_risk = self.positive is not None or bool(self.model.schema.horizons)
        return self.rows.has_outcomes and is_of_one_risk and not self.is_only_a_class

    @cached_property
    def text(self) -> str:
        return str(self.model)

    @property
    def fingerprint(self) -> str:
        """Ties a signed card to a model file."""
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:12]

    @property
    def is_on_training_rows(self) -> bool:
        trained = training_sums(self.model)
        if trained is None:
            return False
        rows = self.by_pattern
        counted = (line for line in self.lines if line.sums)
        pairs = [
            (line.training_rows(self.model), rows.sample.weights @ (self.terms(line, rows) > 0)) for line in counted
        ]
        then, now = np.array([(self.model.family.rows(trained), self.figures["rows"]), *pairs]).T
        return np.allclose(then, now * self.rows.evidence.scale)


def finding_of(model: Model, rows: CheckedRows, positive: int | None = None) -> Finding:
    """With no class named, plots are of the rarest here, and so are the figures of two classes."""
    schema = model.schema
    if not schema.has_classes:
        return Finding(model, rows, None, None, len(schema.horizons))
    counts = rows.remembered("counts", lambda: np.bincount(rows.outcomes.values, rows.table.weights))
    rarest = int(np.where(counts > 0, counts, np.inf).argmin())
    own = model.threshold.positive if model.threshold else schema.positive
    own = rarest if own is None and len(schema.seen) == 2 else own
    positive = own if positive is None else positive
    usual = len(schema.seen) - 1 if schema.is_scalar else rarest  # of ordered classes, the one that points lead to
    return Finding(model, rows, positive, own, usual if positive is None else positive)
