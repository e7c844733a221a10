"""A scorecard with one total, which gives the risk of one class of two, a number, a rate or a hazard ratio."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text
from pyweka_moea.families.family import Family, weighted_quantiles
from pyweka_moea.families.objectives.objective import Objective, tilted
from pyweka_moea.models import card_tables
from pyweka_moea.models.card import TIE_BREAK, Card, is_tested, most_steps
from pyweka_moea.models.card_tables import Rescaling
from pyweka_moea.models.card_text import band_firsts, reachable_totals, span_of_totals, table_lines
from pyweka_moea.models.model import require
from pyweka_moea.models.tally import Bands, Tally
from pyweka_moea.printing.numbers import amount_text, span_text
from pyweka_moea.solvers.scale import natural_line, scale_and_offset
from pyweka_moea.structure.spelling import commented, spelt

BAND_ROWS = 40  # a band's range or Kaplan-Meier estimate needs about so many
FEWEST_BANDS = 3
MOST_STORED_BANDS = 12


def _band_starts(totals: Array, rows: Array) -> Array:
    """The least total of each band but the first. Bands have about equal rows."""
    n_bands = int(np.clip(rows.sum() // BAND_ROWS, FEWEST_BANDS, MOST_STORED_BANDS))
    if len(totals) <= n_bands:
        return totals[1:]
    lasts = weighted_quantiles(totals, rows, np.arange(1, n_bands) / n_bands)
    return totals[np.unique(np.searchsorted(totals, lasts, side="right").clip(max=len(totals) - 1))]


def _distinct(totals: Array) -> tuple[Array, Array]:
    """The distinct totals, and each one's position among them, with no sort."""
    above_least = totals - totals.min()
    is_reached = np.bincount(above_least) > 0
    return totals.min() + np.flatnonzero(is_reached), (is_reached.cumsum() - 1)[above_least]


def _line(family: Family, standard_scale: float, totals: Array, sums: Array) -> tuple[float, float]:
    """The scale as it prints, and the offset with which the totals expect what their rows had."""
    scale, _ = natural_line(standard_scale, 0.0, family)
    scores = family.recentred(scale * totals, sums)
    return scale, natural_line(1.0, float(family.standard(scores[0] - scale * totals[0])), family)[1]


def _line_text(scale: float, offset: float) -> str:
    return f"{number_text(scale)} * total {'-' if offset < 0 else '+'} {number_text(abs(offset))}"


@dataclass(frozen=True, repr=False)
class Scorecard(Card):
    """The score is `scale * total + offset`. Of two classes it is the positive one's log-odds."""

    by_total: tuple[tuple[Any, ...], ...] = ()  # a total, and then the sums of its training rows
    band_starts: tuple[int, ...] = ()  # if not for classes: the totals at which bands part
    band_details: tuple[tuple[float, ...], ...] = ()
    rescaling: Rescaling | None = None

    @cached_property
    def _gains(self) -> Array:
        """For each column of the keys, the points."""
        return np.bincount(self.key_columns, [rule.points for rule in self.rules], minlength=1)

    def totals_of(self, keys: Array) -> Array:
        totals = np.zeros(len(keys), np.int32)
        for terms, points in zip(keys.T, self._gains.astype(np.int32), strict=True):
            totals += points * terms
        return totals.astype(np.int64)

    def scores(self, keys: Array) -> Array:
        return self.scale * self.totals_of(keys) + self.offset

    @property
    def _subject(self) -> Array:
        """Which of the family's scores the points go to. Two classes have one each, so that ties have an order."""
        return np.ones(1, bool) if self.schema.is_scalar else np.arange(2) == self.schema.positive

    @property
    def _start(self) -> Array:
        return (self.offset * self._subject - TIE_BREAK * np.arange(len(self._subject))) / self.scale

    def _details_at(self, totals: Array) -> Array:
        return np.array(self.band_details or [()])[np.searchsorted(self.band_starts, totals, side="right")]

    def outputs_at(self, totals: Array) -> Array:
        """`[total, output]`, as in `distribution`."""
        if not self.schema.is_scalar:
            return self.family.outputs(self.scale * (np.outer(self._subject, totals) + self._start[:, None]))
        return self.family.outputs((self.scale * totals + self.offset)[None], self._details_at(totals))

    def predictions(self, keys: Array) -> Array:
        totals = self.totals_of(keys)
        least, most = totals.min(initial=0), totals.max(initial=0)
        if most - least < len(totals):
            return self.outputs_at(np.arange(least, most + 1))[totals - least]
        return self.outputs_at(totals)

    def _true_outputs_at(self, totals: Array) -> Array:
        """Without class weights."""
        outputs = self.outputs_at(totals)
        return tilted(outputs, 1 / np.array(self.class_weights)) if self.class_weights else outputs

    def risks_at(self, totals: Array) -> Array:
        """Of two classes: the positive one's probability at these totals, without class weights."""
        return self._true_outputs_at(totals)[:, self.schema.positive]

    @property
    def score_line(self) -> tuple[float, float] | None:
        """On the trade's scale: the score at a total of 0, and what each point adds to it."""
        if self.rescaling is None:
            return None
        other, positive = np.array(self.class_weights or (1.0, 1.0))[self._subject.argsort()]
        return self.rescaling.line(self.scale, self.offset - math.log(positive / other))

    def _scaled(self, totals: Array) -> Array:
        line = self.score_line
        return totals if line is None else line[0] + line[1] * totals

    def points(self, X: Any) -> Array:
        """Each row's total, or after `rescaled` its score on that scale."""
        return self._scaled(self.totals_of(self.keys(*self.columns(X))))

    def rescaled(self, points: float = 600, odds: float = 50, pdo: float = 20) -> Self:
        """With a score of `points` at these odds against the positive class, and `pdo` more for each doubling."""
        if self.schema.is_scalar:
            return super().rescaled()
        Rescaling(points, odds, pdo)
        return replace(self, rescaling=Rescaling(float(points), float(odds), float(pdo)))

    def bins(self) -> Any:
        """A DataFrame with a row for each exclusive bin of each attribute. Joint lines' points are not in it."""
        self.require_counted()
        return card_tables.bins_frame(self, self.score_line)

    def reasons(self, X: Any, n: int = 4, wording: Mapping[str, str] | None = None) -> Any:
        """A DataFrame of the attributes that most raise each row's total above what their best bins give.

        A joint line is shared equally among its attributes. `wording` gives a text for an attribute's name.
        """
        return card_tables.reasons_frame(self, X, n, wording)

    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        """The points stay. A draft's lines for the other of two classes are turned round."""
        label = self.schema.positive or 0
        turned = tuple(r if r.label == label else replace(r, label=label, points=-r.points) for r in self.rules)
        card = replace(self, rules=turned)
        totals, of_key = _distinct(card.totals_of(tally.keys))
        if self.schema.is_scalar:
            return card._with_scalar_outcomes(tally, totals, of_key)
        card = card._counted(tally, label)
        sums = np.column_stack([np.bincount(of_key, column) for column in tally.sums.T])
        totals, sums = totals[sums.any(axis=1)], sums[sums.any(axis=1)]
        targets = self.family.targets(sums * objective.class_weights)
        scale, offset = natural_line(*scale_and_offset(totals, targets, card.prior_points), self.family)
        return replace(card, scale=scale, offset=offset, by_total=_by_total(totals, sums))

    def _with_scalar_outcomes(self, tally: Tally, totals: Array, of_key: Array) -> Self:
        prior_points = self.prior_points

        def standard_line(family: Family, sums: Array) -> tuple[float, float]:
            return scale_and_offset(totals, family.targets(sums), prior_points, family.link)

        def scores_of(family: Family, sums: Array) -> Array:
            return family.natural(np.polyval(standard_line(family, sums), totals))

        settled = tally.settled(of_key, len(totals), scores_of)
        of_row, outcomes, family = settled.rows()
        scale, offset = _line(family, standard_line(family, settled.sums)[0], totals, settled.sums)
        scores = (scale * totals + offset)[of_row]
        family = family.refitted(outcomes, scores).stored()
        sums = family.sums(outcomes, of_row, len(totals))
        starts = _band_starts(totals, family.rows(sums))
        family, details = family.banded(
            outcomes, scores, np.searchsorted(starts, totals, "right")[of_row], len(starts) + 1
        )
        card = replace(self, scale=scale, offset=offset, fitted_family=family, by_total=_by_total(totals, sums))
        card = card._counted(tally._replace(sums=family.sums(outcomes, tally.rows()[0], len(tally.keys))), 0)
        return replace(card, band_starts=tuple(starts.tolist()), band_details=tuple(map(tuple, details.tolist())))

    @cached_property
    def _trained(self) -> tuple[Array, Array]:
        """The totals that training rows had, and their sums."""
        table = np.array(self.by_total)
        return table[:, 0].astype(np.int64), table[:, 1:]

    def _shrinking(self, factor: float) -> dict[str, Any]:
        family, (totals, sums) = self.family, self._trained
        weighted = sums * np.array(self.class_weights or 1.0)
        scale, offset = _line(family, factor * self.scale / family.spread, totals, weighted)
        fitted_family = self.fitted_family and self.fitted_family.for_shrunk(scale * totals + offset, sums)
        return {"scale": scale, "offset": offset, "fitted_family": fitted_family}

    def _widening(self, factor: float) -> dict[str, Any]:
        return {"band_details": tuple(map(tuple, self.family.widened(np.array(self.band_details), factor).tolist()))}

    def bands(self) -> Bands | None:
        return Bands(self.outputs_at(self._trained[0]), self._trained[1]) if self.by_total else None

    def tallied(self, tally: Tally) -> Bands:
        return self.bands() or super().tallied(tally)

    def check(self) -> None:
        super().check()
        is_for_positive = all(rule.label == (self.schema.positive or 0) for rule in self.rules)
        is_settled = self.schema.positive is not None or self.schema.is_scalar
        require(is_settled and is_for_positive, "a line's points do not count towards the positive class")
        if not self.is_stale:
            widths = {len(rule.counts) for rule in self.rules} | {len(entry) - 1 for entry in self.by_total}
            require(self.by_total and widths == {self.family.n_statistics}, "a line or a total lacks its counts")

    def _arithmetic(self) -> dict[str, Any]:
        premises, rules = zip(*self._expanded(), strict=True)
        gains = np.outer([float(rule.points) for rule in rules], self._subject)
        lines = {"premises": list(premises), "combination": "SUM", "outcomes": gains}
        link = {"start": self._start, "sharpness": self.scale, "offset": self.offset, "score_line": self.score_line}
        bands = {"band_starts": self.band_starts, "band_details": self.band_details}
        return lines | link | bands | {"reasons": card_tables.exported_reasons(self)}

    def cells_at(self, totals: Array) -> list[dict[str, str]]:
        """What each total gives, as texts by heading."""
        rows = []
        at_totals = zip(totals, self._true_outputs_at(totals), self._details_at(totals), strict=True)
        for total, outputs, details in at_totals:
            cells = self.family.predicted_cells(outputs, outputs, details)
            if self.schema.positive is not None:
                cells = {f"risk of {self.schema.class_names[self.schema.positive]}": cells["risk"]}
            rows.append(self._score_cell(np.array([total])) | cells)
        return rows

    def explain(self, X: Any) -> list[str]:
        """For each row: its total and prediction, and the lines that it meets, those with the most points first."""
        columns, n_rows = self.columns(X)
        totals, of_row = np.unique(self.totals_of(self.keys(columns, n_rows)), return_inverse=True)
        cells = ({"total": str(total)} | row for total, row in zip(totals, self.cells_at(totals), strict=True))
        verdicts = [", ".join(map(" ".join, row.items())) for row in cells]
        met = self._met_lines(columns, n_rows, naming_classes=False)
        return [f"{verdicts[total]}: {lines}" for total, lines in zip(of_row, met, strict=True)]

    def explaining_numbers(self, X: Any) -> dict[str, Array]:
        return {"points": self.points(X)}

    def totals(self) -> Array:
        """Every total that a row could reach, and perhaps more where lines join attributes."""
        choices = [[one.points for one in card_tables.own_bins(self, i).every] for i in self.used_attributes]
        for rule in self._other_rules(self.schema.positive or 0):
            terms = range(most_steps(rule) + 1) if is_tested(rule) else [1]
            choices.append([rule.points * term for term in terms])
        return reachable_totals(choices)

    def sums_at(self, totals: Array) -> Array:
        """`[total, statistic]` of the training rows."""
        trained, sums = self._trained
        positions = np.searchsorted(trained, totals).clip(max=len(trained) - 1)
        return sums[positions] * (trained[positions] == totals)[:, None]

    def cut_off(self) -> int | None:
        """Of two classes: the least total at which the positive one is predicted, if any is."""
        totals = self.totals()
        flagged = totals[self.decide(self.outputs_at(totals)) == self.schema.positive]
        return int(flagged[0]) if len(flagged) else None

    def _score_cell(self, totals: Array) -> dict[str, str]:
        if self.rescaling is None:
            return {}
        scores = self._scaled(totals)
        return {"score": span_text(scores[0], scores[-1], "{:.0f}".format)}

    def table(self, every_total: bool = False) -> list[dict[str, str]]:
        """The printed table: each band's cells by heading."""
        totals = self.totals()
        sums = self.sums_at(totals)
        if every_total:
            firsts = np.arange(len(totals))
        elif not self.schema.is_scalar:
            firsts = band_firsts(totals, self.family.rows(sums), self.cut_off())
        else:
            firsts = np.append(0, np.searchsorted(totals, self.band_starts)).astype(int)
        outputs, weighted, details = self._true_outputs_at(totals), self.outputs_at(totals), self._details_at(totals)
        bands = []
        for first, last in zip(firsts.tolist(), [*(firsts[1:] - 1).tolist(), len(totals) - 1], strict=True):
            cells = {"total": span_of_totals(totals, first, last)} | self._score_cell(totals[first : last + 1])
            cells |= self.family.predicted_cells(outputs[first], outputs[last], details[first])
            if self.class_weights:
                cells["weighted"] = self.family.predicted_cells(weighted[first], weighted[last], details[first])["risk"]
            band_sums = sums[first : last + 1].sum(axis=0)
            if every_total and self.band_details:  # what was observed is known only by band
                cells["rows"] = amount_text(float(self.family.rows(band_sums)))
            else:
                cells |= self.family.observed_cells(band_sums, details[first])
            bands.append(cells)
        return bands

    def _formula(self) -> list[str]:
        sentences = self.family.formula(_line_text(self.scale, self.offset))
        if self.schema.positive is None:
            return sentences
        cut_off = self.cut_off()
        when = "at no total" if cut_off is None else f"from a total of {cut_off}"
        when = "at every total" if cut_off == self.totals()[0] else when
        odds = sentences[0].replace("log-odds", "weighted log-odds") if self.class_weights else sentences[0]
        return [f"{odds} The card predicts {spelt(self.schema.class_names[self.schema.positive])} {when}."]

    def _lines(self, every_total: bool) -> list[str]:
        noun = self.scalar_family.NOUN if self.schema.is_scalar else "risk"
        lines = [*self._instructions(f"The total gives its {noun}."), "", *self._card_lines(self.schema.positive or 0)]
        if self.is_stale:
            return lines
        return [*lines, "", *table_lines(self.table(every_total)), *commented(*self._formula())]

    def _notes(self) -> list[str]:
        if self.rescaling is None or self.score_line is None:
            return super()._notes()
        points, odds, pdo = map(number_text, vars(self.rescaling).values())
        base, per_point = self.score_line
        scale = [f"Scale: {points} points at odds of {odds} to 1, and {pdo} to double them."]
        formula = commented(f"The score is {number_text(base)} - {number_text(-per_point)} * total. Higher is safer.")
        return super()._notes() + scale + ([] if self.is_stale else formula)


def _by_total(totals: Array, sums: Array) -> tuple[tuple[Any, ...], ...]:
    return tuple(zip(totals.tolist(), *sums.T.tolist(), strict=True))
