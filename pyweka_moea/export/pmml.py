"""A model as a PMML 4.4 document: a list as a TreeModel of one level, and points as a Scorecard."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from pyweka_moea.export.links import Language, linked
from pyweka_moea.export.pmml_fields import Fields, apply, constant, element, field, if_known, spelt_in_xml
from pyweka_moea.export.scoring import USUAL_REASONS, Lines, Reason, Scoring, Term, checked_n_reasons
from pyweka_moea.version import __version__

_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}


def _reference(output: Element) -> Element:
    return field(output.attrib["name"])


def _cell(column: str, value: Any) -> Element:
    cell = element(column)
    cell.text = spelt_in_xml(value)
    return cell


class _Formulas(Language[Element]):
    """Over the fields that hold each class's total, or the one total, and whether each class wins."""

    def __init__(self, scoring: Scoring, totals: Sequence[Element], winning: Sequence[Element] = ()) -> None:
        self.scoring = scoring
        self.totals = totals
        self.winning = winning

    def total(self) -> Element:
        return self.totals[0]

    def lead(self, label: int, other: int) -> Element:
        return apply("-", self.totals[label], self.totals[other])

    def wins(self, label: int) -> Element:
        return apply("if", self.winning[label], 1, 0)

    def by_band(self, values: Sequence[float]) -> Element:
        chosen = constant(values[0])
        for start, value in zip(self.scoring.band_starts, values[1:], strict=True):
            chosen = apply("if", apply("greaterOrEqual", self.total(), start), value, chosen)
        return chosen

    def number(self, value: float) -> Element:
        return constant(value)

    def line(self, scale: float, x: Element, offset: float) -> Element:
        scaled = x if scale == 1 else apply("*", scale, x)
        return apply("+", scaled, offset) if offset else scaled

    def sum(self, parts: Sequence[Element]) -> Element:
        return apply("sum", *parts)

    def product(self, x: Element, y: Element) -> Element:
        return apply("*", x, y)

    def reciprocal(self, x: Element) -> Element:
        return apply("/", 1, x)

    def exp(self, x: Element) -> Element:
        return apply("exp", x)

    def clip(self, x: Element, least: float, most: float) -> Element:
        return apply("max", least, apply("min", most, x))


class _PmmlWriter:
    def __init__(self, scoring: Scoring, reasons: dict[str, Reason], n_reasons: int) -> None:
        schema = scoring.schema
        self.scoring = scoring
        self.reasons = reasons
        self.n_reasons = n_reasons
        self.target = schema.target.name
        self.labels = schema.class_labels.tolist()
        self.label_type = _TYPES[type(self.labels[0])] if self.labels else "double"
        self.fields = Fields(schema, scoring.used_attributes)

    def output(self, name: str, feature: str, *expression: Element, kind: str = "double", **more: Any) -> Element:
        scale = more.pop("optype", "continuous" if kind == "double" else "categorical")
        name = self.fields.new_name(name)
        return element("OutputField", *expression, name=name, optype=scale, dataType=kind, feature=feature, **more)

    def formula(self, name: str, expression: Element, **more: Any) -> Element:
        return self.output(name, "transformedValue", expression, **more)

    def class_output(self, feature: str, *expression: Element) -> Element:
        name = f"predicted_{self.target}"
        return self.output(name, feature, *expression, kind=self.label_type, optype="categorical")

    def probability_output(self, label: int, feature: str, *expression: Element, **more: Any) -> Element:
        return self.output(f"probability_{spelt_in_xml(self.labels[label])}", feature, *expression, **more)

    def named(self, number: Element, bins: dict[int, dict[str, Any]]) -> Element:
        """The label of the class into whose interval an output falls."""
        parts = [
            element("DiscretizeBin", element("Interval", **interval), binValue=self.labels[label])
            for label, interval in bins.items()
        ]
        return element("Discretize", *parts, field=number.attrib["name"], dataType=self.label_type)

    def family_outputs(self, expressions: list[Element]) -> list[Element]:
        """The prediction is the family's first output, times any exposure."""
        predicted = expressions[0]
        if (index := self.scoring.schema.exposure) is not None:
            exposure = self.fields.compared[index]
            predicted = if_known(exposure, apply("*", predicted, field(exposure)))
        named = dict(zip(self.scoring.output_names, expressions, strict=True))
        named.pop("predicted", None)
        return [self.formula(f"predicted_{self.target}", predicted), *map(self.formula, named, named.values())]

    def tree(self, function: str, leaves: list[tuple[Any, list[Element]]], outputs: list[Element]) -> Element:
        """A test on a missing value counts as false, and the first child whose test is true decides."""
        nodes = [
            element("Node", self.fields.predicate(premise), *children, id=number, score=score)
            for number, (premise, (score, children)) in enumerate(zip(self.scoring.premises, leaves, strict=True), 1)
        ]
        target = element("MiningField", name=self.target, usageType="target")
        return element(
            "TreeModel",
            element("MiningSchema", *self.fields.inputs(), target),
            element("Output", *outputs),
            element("Node", element("True"), *nodes, id=0),
            functionName=function,
            missingValueStrategy="none",
        )

    def class_list(self) -> Element:
        scoring = self.scoring
        leaves = []
        for probabilities, label in zip(scoring.outcomes.tolist(), scoring.decide(scoring.outcomes), strict=True):
            distribution = [
                element("ScoreDistribution", value=value, recordCount=probability, probability=probability)
                for value, probability in zip(self.labels, probabilities, strict=True)
            ]
            leaves.append((self.labels[label], distribution))
        outputs = [
            self.class_output("predictedValue"),
            *(self.probability_output(label, "probability", value=value) for label, value in enumerate(self.labels)),
            self.output("rule", "entityId", kind="string"),
        ]
        return self.tree("classification", leaves, outputs)

    def band_list(self) -> Element:
        rule = self.output("rule", "entityId", kind="string")

        def by_rule(values: list[float]) -> Element:
            rows = [element("row", _cell("rule", n), _cell("value", value)) for n, value in enumerate(values, 1)]
            key = element("FieldColumnPair", field=rule.attrib["name"], column="rule")
            return element("MapValues", key, element("InlineTable", *rows), outputColumn="value", dataType="double")

        columns = self.scoring.outcomes.T.tolist()
        outputs = self.family_outputs(list(map(by_rule, columns)))
        return self.tree("regression", [(score, []) for score in columns[0]], [rule, *outputs])

    def characteristic(self, term: Term, points: float, **more: Any) -> Element:
        """The first attribute whose test is true gives the points."""
        cases = [(term.premise, points)]
        if term.slope:
            cases = [((rung, *term.premise), points * steps) for rung, steps in term.rungs(self.scoring.schema)]
        attributes = [
            element("Attribute", self.fields.predicate(premise), partialScore=gain)
            for premise, gain in [*cases, ((), 0)]
        ]
        return element("Characteristic", *attributes, **more)

    def card(
        self, characteristics: list[Element], outputs: list[Element], earlier: Sequence[str] = (), **more: Any
    ) -> Element:
        for number, characteristic in enumerate(characteristics, 1):
            characteristic.set("name", f"line {number}")
        return element(
            "Scorecard",
            element("MiningSchema", *self.fields.inputs(), *(element("MiningField", name=name) for name in earlier)),
            element("Output", *outputs),
            element("Characteristics", *characteristics),
            functionName="regression",
            **more,
        )

    def plain_card(self, lines: Lines, outputs: list[Element], earlier: Sequence[str] = ()) -> Element:
        characteristics = [self.characteristic(*line) for line in (lines or {Term(()): 0}).items()]
        return self.card(characteristics, outputs, earlier, useReasonCodes=False)

    def card_with_reasons(self, lines: Lines, outputs: list[Element]) -> Element:
        """A joint line stands once for each of its attributes, with that one's share of the points.

        Engines differ on ties, and on what follows the last reason. So each baseline is a hair above the one before,
        and an empty reason, which always loses a hair, ends the ranking.
        """
        if not self.reasons:
            return self.plain_card(lines, outputs)
        unit = self.scoring.reasons[0].unit
        decimals = len(str(unit * len(self.reasons))) + 2
        characteristics = []
        for place, (text, reason) in enumerate(self.reasons.items(), 1):
            baseline = round(reason.least / unit + place * 10.0**-decimals, decimals + 1)
            for term, parts in self.scoring.lost(reason).items():
                characteristics.append(self.characteristic(term, parts / unit, reasonCode=text, baselineScore=baseline))
                baseline = 0  # an engine adds up the differences of one reason
        characteristics.append(self.characteristic(Term(()), 0, reasonCode="", baselineScore=-(10.0**-decimals)))
        ranks = range(1, self.n_reasons + 1)
        codes = [self.output(f"reason_{rank}", "reasonCode", kind="string", rank=rank) for rank in ranks]
        how: dict[str, Any] = {"useReasonCodes": True, "reasonCodeAlgorithm": "pointsAbove", "baselineMethod": "other"}
        return self.card(characteristics, outputs + codes, initialScore=lines.get(Term(()), 0), **how)

    def total_outputs(self) -> list[Element]:
        """The last is the whole total: three shares of a line may not add up to it exactly."""
        scoring = self.scoring
        if not scoring.has_reasons:
            return [self.output("lead", "predictedValue")]
        shares = self.output("sum of the shares", "predictedValue", isFinalResult=False)
        total = apply("round", _reference(shares))
        base, per_point = scoring.score_line or (0, 1)
        points = self.formula("points", _Formulas(scoring, []).line(per_point, total, base))
        return [shares, points, self.formula("total", total)]

    def scalar_card(self) -> Element:
        totals = self.total_outputs()
        formulas = _Formulas(self.scoring, [_reference(totals[-1])])
        outputs = self.family_outputs([linked(formulas, output) for output in range(len(self.scoring.output_names))])
        return self.card_with_reasons(self.scoring.total(0), totals + outputs)

    def verdict(self, winner: Element, totals: list[Element], wins: list[Element]) -> list[Element]:
        """The outputs that follow from each class's total."""
        formulas = _Formulas(self.scoring, totals, wins)
        outputs = [self.class_output("transformedValue", winner)]
        for label in range(self.scoring.n_classes):
            outputs.append(self.probability_output(label, "transformedValue", linked(formulas, label)))
        return outputs

    def two_class_card(self) -> Element:
        scoring = self.scoring
        label = 1 if scoring.schema.positive is None else scoring.schema.positive
        outputs = self.total_outputs()
        lead = _reference(outputs[-1])
        least = scoring.least_winning_lead(label)
        bins = {
            label: {"closure": "closedOpen", "leftMargin": least},
            1 - label: {"closure": "openOpen", "rightMargin": least},
        }
        totals = [lead if each == label else constant(0) for each in range(2)]
        wins = [apply("greaterOrEqual" if each == label else "lessThan", lead, least) for each in range(2)]
        outputs += self.verdict(self.named(outputs[-1], bins), totals, wins)
        return self.card_with_reasons(scoring.lead(label, 1 - label), outputs)

    def ordered_card(self) -> Element:
        outputs = self.total_outputs()
        starts = self.scoring.class_starts
        bins: dict[int, dict[str, Any]] = {label: {"closure": "closedOpen", "leftMargin": n} for label, n in starts}
        for (label, _), (_, next_start) in pairwise(starts):
            bins[label]["rightMargin"] = next_start
        outputs += self.verdict(self.named(outputs[-1], bins), [_reference(outputs[-1])], [])
        return self.card_with_reasons(self.scoring.total(0), outputs)

    def cards(self) -> Element:
        """A card for each class, in a chain whose last card gives the verdict. The first of equal totals wins."""
        scoring = self.scoring
        classes = range(scoring.n_classes)
        names = list(map(spelt_in_xml, self.labels))
        points = [self.output(f"total of {name}", "predictedValue", isFinalResult=False) for name in names]
        totals = list(map(_reference, points))
        starts = np.ceil(scoring.start).tolist()
        scores = [apply("+", total, start) for total, start in zip(totals, starts, strict=True)]
        first_best = constant(classes[-1])
        for label in reversed(classes[:-1]):
            is_best = apply("greaterOrEqual", scores[label], apply("max", *scores[label:]))
            first_best = apply("if", is_best, label, first_best)
        position = self.formula("position of the class", first_best, isFinalResult=False)
        bins = {label: {"closure": "closedClosed", "leftMargin": label, "rightMargin": label} for label in classes}
        wins = [apply("equal", _reference(position), label) for label in classes]
        shown = [self.formula(f"points_{name}", total) for name, total in zip(names, totals, strict=True)]
        last = [points[-1], position, *self.verdict(self.named(position, bins), totals, wins), *shown]
        cards = [self.plain_card(scoring.total(label), [points[label]]) for label in classes[:-1]]
        cards.append(self.plain_card(scoring.total(classes[-1]), last, [one.attrib["name"] for one in points[:-1]]))
        segments = [element("Segment", element("True"), card, id=number) for number, card in enumerate(cards, 1)]
        return element(
            "MiningModel",
            element("MiningSchema", *self.fields.inputs()),
            element("Segmentation", *segments, multipleModelMethod="modelChain"),
            functionName="regression",
        )

    def model(self) -> Element:
        if self.scoring.is_list:
            return self.class_list() if self.labels else self.band_list()
        if self.scoring.schema.is_scalar:
            return self.ordered_card() if self.labels else self.scalar_card()
        return self.two_class_card() if len(self.labels) == 2 else self.cards()

    def document(self) -> Element:
        model = self.model()
        values = [element("Value", value=label) for label in self.labels]
        scale = "categorical" if self.labels else "continuous"
        target = element("DataField", *values, name=self.target, optype=scale, dataType=self.label_type)
        application = element("Application", name="pyweka-moea", version=__version__)
        return element(
            "PMML",
            element("Header", application, description=self.scoring.form),
            element("DataDictionary", *self.fields.declarations(), target),
            *([element("TransformationDictionary", *self.fields.derived)] if self.fields.derived else []),
            model,
            xmlns="http://www.dmg.org/PMML-4_4",
            version="4.4",
        )


def pmml_document(scoring: Scoring, n_reasons: int | None, wording: Mapping[str, str] | None) -> str:
    is_asked = n_reasons is not None or wording is not None
    reasons = scoring.worded_reasons(wording) if is_asked or scoring.has_reasons else {}
    document = _PmmlWriter(
        scoring, reasons, USUAL_REASONS if n_reasons is None else checked_n_reasons(n_reasons)
    ).document()
    indent(document, " ")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(document, encoding="unicode")
