"""Rules that a person wrote or edited, counted on a table."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.thresholds import round_threshold
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError, warn
from pyweka_moea.families.objectives.labels import Accuracy
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.families.objectives.objective import smoothed
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.models.band_list import BandList
from pyweka_moea.models.card import Card, is_tested
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.operating_point import OperatingPoint, operating_point
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.models.tally import Tally
from pyweka_moea.parsing.notes import Legend, WrittenThreshold
from pyweka_moea.parsing.reader import WrittenRule
from pyweka_moea.parsing.untyped_points import with_points
from pyweka_moea.schema.schema import Schema
from pyweka_moea.solvers.whole_points import SMALLEST_SCALE

M = TypeVar("M", bound=Model)


def tally_of(draft: Model, data: Dataset, outcomes: Outcomes) -> Tally:
    columns = draft.schema.columns(data, draft.used_attributes)
    return Tally.of_outcomes(draft.keys(*columns), outcomes, draft.schema.family_of(outcomes))


@dataclass(frozen=True)
class Drafting:
    source: str
    schema: Schema
    written: list[WrittenRule]
    notes: Legend
    data: Dataset
    outcomes: Outcomes
    class_weights: Array

    @property
    def _is_against(self) -> bool:
        """Whether the points were written as a lender's are, with more for the safer rows."""
        return self.written[-1].unit < 0

    def _list(self, form: type[M]) -> tuple[M, Tally]:
        premises = [rule.conditions for rule in self.written if rule.conditions] + [()]
        draft = form(self.schema, tuple(map(Rule, premises)))
        return draft, tally_of(draft, self.data, self.outcomes)

    def _finished(self, model: Model) -> Model:
        factors = self.notes.factors
        model = model.shrunk(factors.get("shrinkage", 1.0)).widened(factors.get("widening", 1.0))
        return self._with_threshold(model)

    def risk_list(self) -> Model:
        return self._finished(estimate(*self._list(RiskList), LogLoss(self.class_weights)))

    def band_list(self) -> Model:
        return self._finished(estimate(*self._list(BandList)))

    def rule_list(self) -> Model:
        """Under a threshold, a printed class is the threshold's decision, and need not be its rule's likeliest."""
        (draft, tally), objective = self._list(RuleList), Accuracy(self.class_weights)
        sums = np.zeros((draft.n_rules, len(self.schema.seen)))
        sums[tally.keys] = tally.sums
        likeliest = (smoothed(sums) * self.class_weights).argmax(axis=1).tolist()

        def counted(labels: list[Any]) -> RuleList:
            rules = tuple(replace(rule, label=label) for rule, label in zip(draft.rules, labels, strict=True))
            return self._with_threshold(estimate(replace(draft, rules=rules), tally, objective), note=False)

        decisions = counted(likeliest).decisions
        overruled = {position: rule for position, rule in enumerate(self.written) if rule.label != decisions[position]}
        model = counted([overruled[i].label if i in overruled else label for i, label in enumerate(likeliest)])
        for position, rule in enumerate(self.written):
            name, costs = self.schema.class_names[rule.label or 0], sums[position] * self.class_weights
            if model.decisions[position] != rule.label:
                raise InputError(
                    f"{self.source}, line {rule.line}: under the threshold this rule's rows do not get {name!r}; "
                    "change its class, or change or remove the threshold"
                )
            if position in overruled and costs[rule.label] < costs.max():
                warn(f"{self.source}, line {rule.line}: most of the rule's rows are not {name!r}; its class is kept")
        return self._with_threshold(model)

    def scorecard(self) -> Model:
        towards, objective = self.schema.positive or 0, LogLoss(self.class_weights)
        rules = [
            Rule(
                rule.conditions,
                towards if rule.label is None else rule.label,
                points=rule.points or 0,
                slope=rule.slope,
            )
            for rule in self.written
        ]
        draft: Card = new_card(self.schema, rules)
        tally = tally_of(draft, self.data, self.outcomes)
        lacking = [line for line, rule in enumerate(self.written) if rule.points is None]
        draft = with_points(draft, lacking, tally, objective)
        if self.notes.has_earlier_prose:  # as release 0.2 had it, so that its text gives the same scale
            draft = replace(draft, given_prior=tuple(rule.points for rule in draft.rules if rule.conditions))
        card = estimate(draft.lifted() if self._is_against else draft, tally, objective)
        card = replace(card, given_prior=None)
        if card.scale <= 1.01 * SMALLEST_SCALE * card.family.spread and any(map(is_tested, rules)):
            hint = (
                "" if self.schema.is_scalar else "; a heading `Points for CLASS:` says which class they count towards"
            )
            warn(f"{self.source}: on this table more points do not give a higher prediction{hint}")
        if self.notes.cut_off and isinstance(card, Scorecard) and not self.notes.threshold:
            line, total = self.notes.cut_off
            if len(set(card.decide(card.outputs_at(np.array([total - 1, total]))))) == 1 and card.cut_off() != total:
                warn(
                    f"{self.source}, line {line}: the card now predicts from another total; to set the total, write "
                    "a line such as `Threshold: CLASS from a total of 8`"
                )
        return self._finished(card)

    def _operating_point(self, model: Model, written: WrittenThreshold, note: bool) -> OperatingPoint:
        """A written probability is the model, so it stays even where its aim would now give another."""
        probability = written.probability
        if written.total is not None:
            if not isinstance(model, Scorecard) or written.positive != self.schema.positive:
                raise InputError("only a scorecard's positive class can be predicted from a total")
            if self._is_against:
                raise InputError("on a lender's scale, a threshold is given by its probability or its aim")
            below, above = model.outputs_at(written.total - np.array([1, 0]))[:, written.positive].tolist()
            if below == above:
                raise InputError(f"the risk at a total of {written.total} is no higher than at the total below")
            probability = round_threshold(below, above)
        given = (model.bands(), model.class_weights, written.positive)
        aimed = operating_point(*given, *written.aim) if written.aim else None
        if aimed and probability is None and aimed.falls_short:
            raise InputError(f"no threshold gives a precision of {aimed.asked}; the most is {aimed.precision:.3f}")
        if aimed and (probability is None or np.isclose(aimed.probability, probability, rtol=2e-5, atol=0)):
            return aimed
        assert probability is not None
        if aimed and note:
            warn(
                f"{self.source}, line {written.line}: the threshold stays at {number_text(probability)}, though a "
                f"{aimed.aim} of {number_text(aimed.asked)} now gives {aimed.probability:.6g}"
            )
        return operating_point(*given, "probability", probability)

    def _with_threshold(self, model: Any, note: bool = True) -> Any:
        if self.notes.threshold is None:
            return model
        try:
            return replace(model, threshold=self._operating_point(model, self.notes.threshold, note))
        except InputError as error:
            raise InputError(f"{self.source}, line {self.notes.threshold.line}: {error}") from None

    def model(self) -> Model:
        builders = {
            RuleList.FORM: self.rule_list,
            RiskList.FORM: self.risk_list,
            BandList.FORM: self.band_list,
            Card.FORM: self.scorecard,
        }
        model = builders[self.written[0].form]()
        first_lines: dict[Any, int] = {}
        for written, rule in zip(self.written, model.rules, strict=False):
            first = first_lines.setdefault((frozenset(written.conditions), written.slope, written.label), written.line)
            if rule.attributes and first != written.line:
                warn(f"{self.source}, line {written.line}: the rule has the same conditions as line {first}")
            elif rule.attributes and not any(rule.counts):
                warn(f"{self.source}, line {written.line}: the rule applies to no row of {self.data.source}")
        model = model.rescaled(**vars(self.notes.rescaling)) if self.notes.rescaling else model
        if not (isinstance(model, Scorecard) and self._is_against):
            return model
        return model.in_whole_scores() if model.rescaling and self.written[-1].unit == -1 else model.from_zero()
