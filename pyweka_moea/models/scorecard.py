"""A scorecard with one total, which gives the risk of one class of two, a number, a rate or a hazard ratio."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError
from pyweka_moea.families.family import Family, weighted_quantiles
from pyweka_moea.families.objectives.objective import Objective, tilted
from pyweka_moea.models import card_tables
from pyweka_moea.models.card import MOST_POINTS, TIE_BREAK, Card, is_joint, most_steps
from pyweka_moea.models.card_from_zero import rules_from_zero
from pyweka_moea.models.card_layout import DECIMALS, CardLayout, card_layout
from pyweka_moea.models.card_tables import Rescaling
from pyweka_moea.models.card_text import MOST_BANDS, band_firsts, reachable_totals, span_of_totals, table_lines
from pyweka_moea.models.class_card import ClassScorecard
from pyweka_moea.models.model import Rule, require
from pyweka_moea.models.tally import Bands, Tally
from pyweka_moea.solvers.scale import natural_line, scale_and_offset
from pyweka_moea.structure.slope import MOST_STEPS
from pyweka_moea.structure.spelling import commented, spelt

ROUNDED = "The table places each training row by its score before the points were rounded."
BAND_ROWS = 40  # a band's range or Kaplan-Meier estimate needs about so many
FEWEST_BANDS = 3  # however few the rows, so that the bands can differ
MOST_STORED_BANDS = 12  # more would lengthen the table, and tell little more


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


def _lasts(firsts: Array, n_totals: int) -> dict[int, int]:
    """From the position of each band's first total to that of its last."""
    return dict(zip(firsts.tolist(), [*(firsts[1:] - 1).tolist(), n_totals - 1], strict=True))


def _line_text(scale: float, offset: float) -> str:
    return f"{number_text(scale)} * total {'-' if offset < 0 else '+'} {number_text(abs(offset))}"


@dataclass(frozen=True, repr=False)
class Scorecard(Card):
    """The score is `scale * total + offset`. Of two classes it is the positive one's log-odds."""

    by_total: tuple[tuple[Any, ...], ...] = ()  # a total, and then the sums of its training rows
    band_starts: tuple[int, ...] = ()  # if not for classes: the totals at which bands part
    band_details: tuple[tuple[float, ...], ...] = ()
    rescaling: Rescaling | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["schema"].n_scores > 1 or len(state["schema"].seen) == 1:  # 0.2 had one class for every card
            object.__setattr__(self, "__class__", ClassScorecard)
        Card.__setstate__(self, state)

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

    def details(self, keys: Array) -> Array:
        return self._details_at(self.totals_of(keys))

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

    @property
    def score_line(self) -> tuple[float, float] | None:
        """On the trade's scale: the score at a total of 0, and what each point adds to it."""
        if self.rescaling is None:
            return None
        other, positive = np.array(self.class_weights or (1.0, 1.0))[self._subject.argsort()]
        return self.rescaling.line(self.scale, self.offset - math.log(positive / other))

    def _scaled(self, totals: Array) -> Array:
        line = self.score_line
        return totals if line is None else (line[0] + line[1] * totals).round(DECIMALS)

    def points(self, X: Any) -> Array:
        """Each row's total, or after `rescaled` its score on that scale."""
        return self._scaled(self.totals_of(self.keys(*self.columns(X))))

    def rescaled(self, points: float = 600, odds: float = 50, pdo: float = 20) -> Self:
        """With a score of `points` at these odds against the positive class, and `pdo` more for each doubling."""
        if self.schema.is_scalar:
            return super().rescaled()
        Rescaling(points, odds, pdo)
        return replace(self, rescaling=Rescaling(float(points), float(odds), float(pdo)))

    def lifted(self, kept: Collection[int] = (), most_start: int = MOST_POINTS) -> Self:
        rules, shift = rules_from_zero(self._towards_positive(), kept)
        prior = tuple(replace(self, rules=tuple(rules)).prior_points.tolist())
        return replace(self, rules=(*self.rules, replace(rules[-1], points=shift)), given_prior=prior)

    def from_zero(self, kept: Collection[int] = ()) -> Self:
        return self._shifted(*rules_from_zero(self, kept))

    def _shifted(self, rules: list[Rule], shift: int) -> Self:
        """With lines that give every row so many more points."""
        return replace(
            self,
            rules=tuple(rules),
            given_prior=None,
            offset=float(f"{self.offset - self.scale * shift:.12g}") if shift else self.offset,
            by_total=tuple((total + shift, *sums) for total, *sums in self.by_total),
            band_starts=tuple(start + shift for start in self.band_starts),
        )

    def on_scale(self) -> tuple[Card, float, float]:
        """More points are safer, and each attribute's riskiest bin has 0. Only the lines of that card mean anything."""
        if self.score_line is None or self.is_stale:
            return super().on_scale()
        base, per_point = self.score_line
        turned = replace(self, rules=tuple(replace(rule, points=-rule.points) for rule in self.rules))
        rules, shift = rules_from_zero(turned, most_tabled=0)
        return replace(self, rules=tuple(rules)), -per_point, base + per_point * shift

    @cached_property
    def layout(self) -> CardLayout:
        return card_layout(self)

    def in_whole_scores(self) -> Self:
        """Of a rescaled card: with each bin's score rounded, and the risks that the scale gives to the new sums.

        A slope becomes bins, since the rounding of its step would add up. The training rows are not at hand, so each
        takes the nearest score to the one that it had.
        """
        self.require_counted()
        assert self.rescaling is not None
        card = self._shifted(*rules_from_zero(self, most_tabled=MOST_STEPS))
        scale = math.log(2) / self.rescaling.pdo
        factor = card.scale / scale
        rules = tuple(replace(rule, points=round(factor * rule.points)) for rule in card.rules)
        if max(abs(rule.points) * most_steps(rule) for rule in rules) > MOST_POINTS:
            raise InputError(f"on this scale a line has over {MOST_POINTS:,} points; give a smaller pdo")
        base, _ = card.score_line or (0, 1)
        card = replace(card, rules=rules, scale=scale, offset=card.offset + (base - round(base)) * scale)
        (trained, sums), reachable = card._trained, card.totals()
        totals, of_trained = np.unique(np.abs(reachable - factor * trained[:, None]).argmin(1), return_inverse=True)
        sums = np.column_stack([np.bincount(of_trained, column) for column in sums.T])
        return replace(card, by_total=_by_total(reachable[totals], sums)).from_zero()

    def bins(self) -> Any:
        """A DataFrame with a row for each exclusive bin of each attribute, and for each side of each joint line."""
        self.require_counted()
        return card_tables.bins_frame(self)

    def reasons(self, X: Any, n: int = 4, wording: Mapping[str, str] | None = None) -> Any:
        """A DataFrame of the attributes that most raise each row's total above what their best bins give.

        A joint line is shared equally among its attributes. `wording` gives a text for an attribute's name.
        """
        return card_tables.reasons_frame(self, X, n, wording)

    def _towards_positive(self) -> Self:
        """A draft's lines for the other of two classes are turned round."""
        label = self.schema.positive or 0
        turned = tuple(r if r.label == label else replace(r, label=label, points=-r.points) for r in self.rules)
        return replace(self, rules=turned)

    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        """The points stay."""
        card, label = self._towards_positive(), self.schema.positive or 0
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
        line = 0.0, 0.0  # each turn starts from the last one's

        def standard_line(family: Family, sums: Array) -> tuple[float, float]:
            nonlocal line
            line = scale_and_offset(totals, family.targets(sums), prior_points, family.link, line)
            return line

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
        fitted_family = self.fitted_family and self.fitted_family.for_shrunk(scale * totals + offset, sums, factor)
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
        """Each total as it prints, and what it gives, as texts by heading."""
        rows = []
        at_totals = zip(totals, self._true_outputs_at(totals), self._details_at(totals), strict=True)
        for total, outputs, details in at_totals:
            cells = self.family.predicted_cells(outputs, outputs, details)
            if self.schema.positive is not None:
                cells = {f"risk of {self.schema.class_names[self.schema.positive]}": cells["risk"]}
            rows.append({self._total_name: number_text(float(self._scaled(total)))} | cells)
        return rows

    def explain(self, X: Any) -> list[str]:
        """For each row: its total and prediction, and the lines that it meets, those with the most points first."""
        columns, n_rows = self.columns(X)
        totals, of_row = np.unique(self.totals_of(self.keys(columns, n_rows)), return_inverse=True)
        verdicts = [", ".join(map(" ".join, row.items())) for row in self.cells_at(totals)]
        met = self.layout.met_lines(columns, n_rows)
        return [f"{verdicts[total]}: {lines}" for total, lines in zip(of_row, met, strict=True)]

    def explaining_numbers(self, X: Any) -> dict[str, Array]:
        return {"points": self.points(X)}

    def totals(self) -> Array:
        """Every total that a row could reach, and perhaps more where lines join attributes."""
        choices = [[one.points for one in card_tables.own_bins(self, i).every] for i in self.used_attributes]
        choices += ([r.points * term for term in range(most_steps(r) + 1)] for r in filter(is_joint, self.rules))
        return self.start_of(self.schema.positive or 0) + reachable_totals(choices)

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

    @property
    def _total_name(self) -> str:
        return "total" if self.rescaling is None else "score"

    def table(self, every_total: bool = False) -> list[dict[str, str]]:
        """The printed table: each band's cells by heading."""
        totals = self.totals()
        sums, printed = self.sums_at(totals), self._scaled(totals)
        stored = np.append(0, np.searchsorted(totals, self.band_starts)).astype(int)
        if every_total or len(totals) <= MOST_BANDS + 1:
            firsts = np.arange(len(totals))
        else:
            firsts = stored if self.schema.is_scalar else band_firsts(totals, self.family.rows(sums), self.cut_off())
        lasts = _lasts(firsts, len(totals))
        # What the details show of the rows is known only for the stored bands, and stands on each one's first line.
        observed_lasts = _lasts(stored, len(totals)) if any(self.band_details) else lasts
        outputs, weighted, details = self._true_outputs_at(totals), self.outputs_at(totals), self._details_at(totals)
        bands, observed = [], {}
        for first, last in lasts.items():
            cells = {self._total_name: span_of_totals(printed, first, last)}
            cells |= self.family.predicted_cells(outputs[first], outputs[last], details[first])
            if self.class_weights:
                cells["weighted"] = self.family.predicted_cells(weighted[first], weighted[last], details[first])["risk"]
            if first in observed_lasts:
                end = observed_lasts[first]
                observed = {} if observed_lasts == lasts else {"in band": span_of_totals(printed, first, end)}
                observed |= self.family.observed_cells(sums[first : end + 1].sum(axis=0), details[first])
            bands.append(cells | (observed if first in observed_lasts else dict.fromkeys(observed, "")))
        return bands

    def formula(self) -> list[str]:
        """Sentences that give the very prediction from the printed total."""
        sentences = self.family.formula(_line_text(self.scale, self.offset))
        if self.schema.positive is None:
            return sentences
        odds = sentences[0].replace("log-odds", "weighted log-odds") if self.class_weights else sentences[0]
        name, cut_off = spelt(self.schema.class_names[self.schema.positive]), self.cut_off()
        if self.rescaling:
            points, at_points, pdo = map(number_text, vars(self.rescaling).values())
            odds = f"The odds against {name} are {at_points} * 2 ^ ((score - {points}) / {pdo})."
        if cut_off is None or cut_off == self.totals()[0]:
            when = f"at {'no' if cut_off is None else 'every'} {self._total_name}"
        else:
            when = f"{'up to' if self.rescaling else 'from'} a {self._total_name} of "
            when += number_text(float(self._scaled(np.array(cut_off))))
        return [f"{odds} The card predicts {name} {when}."]

    def _heading(self) -> list[str]:
        if self.schema.is_scalar:
            return []
        positive, unit = self.class_text(self.schema.positive or 0), self.layout.unit
        if self.layout.card is self:
            return [f"Points for {positive}:"]
        return [f"Points against {positive}{'' if unit == 1 else f', in units of {number_text(unit)}'}:"]

    def _lines(self, every_total: bool) -> list[str]:
        noun, layout = self.scalar_family.NOUN if self.schema.is_scalar else "risk", self.layout
        aim = f"The total gives its {noun}." if layout.card is self else "That is its score, and higher is safer."
        lines = [*layout.card.instructions(aim), "", *self._heading(), *layout.text_lines(self.schema.positive or 0)]
        lines += layout.label_notes()
        if self.is_stale:
            return lines
        lines += ["", *table_lines(self.table(every_total)), *commented(*self.formula())]
        return lines + commented(ROUNDED) if self.rescaling and layout.unit == 1 else lines

    def _notes(self) -> list[str]:
        if self.rescaling is None:
            return super()._notes()
        points, odds, pdo = map(number_text, vars(self.rescaling).values())
        return [*super()._notes(), f"Scale: {points} points at odds of {odds} to 1, and {pdo} to double them."]


def _by_total(totals: Array, sums: Array) -> tuple[tuple[Any, ...], ...]:
    return tuple(zip(totals.tolist(), *sums.T.tolist(), strict=True))
