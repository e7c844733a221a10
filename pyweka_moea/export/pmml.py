"""A model as a PMML 4.4 document: a list as a TreeModel of one level, and points as a Scorecard."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from pyweka_moea.export.pmml_fields import Fields, apply, constant, element, field, spelt_in_xml
from pyweka_moea.export.scoring import Premise, Scoring
from pyweka_moea.version import __version__

_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}


class _Writer:
    def __init__(self, scoring: Scoring) -> None:
        self.scoring, self.target = scoring, scoring.schema.target.name
        self.labels = scoring.schema.class_labels.tolist()
        self.label_type = _TYPES[type(self.labels[0])]
        self.fields = Fields(scoring.schema, sorted({c.attribute for premise in scoring.premises for c in premise}))

    def output(self, name: str, feature: str, *expression: Element, kind: str = "double", **more: Any) -> Element:
        scale = more.pop("optype", "continuous" if kind == "double" else "categorical")
        name = self.fields.new_name(name)
        return element("OutputField", *expression, name=name, optype=scale, dataType=kind, feature=feature, **more)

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

    def tree(self) -> Element:
        """A test on a missing value counts as false, and the first child whose test is true decides."""
        scoring, nodes = self.scoring, list[Element]()
        for premise, shares, label in zip(
            scoring.premises, scoring.outcomes.tolist(), scoring.decide(scoring.outcomes), strict=True
        ):
            spread = [
                element("ScoreDistribution", value=value, recordCount=share, probability=share)
                for value, share in zip(self.labels, shares, strict=True)
            ]
            nodes.append(
                element("Node", self.fields.predicate(premise), *spread, id=len(nodes) + 1, score=self.labels[label])
            )
        outputs = [
            self.class_output("predictedValue"),
            *(self.probability_output(label, "probability", value=value) for label, value in enumerate(self.labels)),
            self.output("rule", "entityId", kind="string"),
        ]
        return element(
            "TreeModel",
            element(
                "MiningSchema", *self.fields.inputs(), element("MiningField", name=self.target, usageType="target")
            ),
            element("Output", *outputs),
            element("Node", element("True"), *nodes, id=0),
            functionName="classification",
            missingValueStrategy="none",
        )

    def card(self, lines: dict[Premise, int], outputs: list[Element], earlier: Sequence[str] = ()) -> Element:
        characteristics = [
            element(
                "Characteristic",
                element("Attribute", self.fields.predicate(premise), partialScore=points),
                element("Attribute", element("True"), partialScore=0),
                name=f"line {number}",
            )
            for number, (premise, points) in enumerate((lines or {(): 0}).items(), 1)
        ]
        return element(
            "Scorecard",
            element("MiningSchema", *self.fields.inputs(), *(element("MiningField", name=name) for name in earlier)),
            element("Output", *outputs),
            element("Characteristics", *characteristics),
            functionName="regression",
            useReasonCodes=False,
        )

    def verdict(self, winner: Element, totals: list[Element], wins: list[Element]) -> list[Element]:
        """The outputs that follow from each class's total."""
        scoring, classes = self.scoring, range(self.scoring.n_classes)
        outputs = [self.class_output("transformedValue", winner)]
        for label in classes:
            if scoring.sharpness:
                leads = [apply("*", scoring.sharpness, apply("-", totals[other], totals[label])) for other in classes]
                odds = [apply("exp", apply("+", leads[k], scoring.head_start(k, label))) for k in classes if k != label]
                share = apply("/", 1, apply("sum", 1, *odds))
            else:
                share = apply("if", wins[label], 1, 0)
            outputs.append(self.probability_output(label, "transformedValue", share))
        return outputs

    def two_class_card(self) -> Element:
        scoring = self.scoring
        label = 1 if scoring.schema.positive is None else scoring.schema.positive
        points = self.output("points" if scoring.combination == "SUM" else "lead", "predictedValue")
        lead = field(points.attrib["name"])
        least = scoring.least_winning_lead(label)
        bins = {
            label: {"closure": "closedOpen", "leftMargin": least},
            1 - label: {"closure": "openOpen", "rightMargin": least},
        }
        totals = [lead if each == label else constant(0) for each in range(2)]
        wins = [apply("greaterOrEqual" if each == label else "lessThan", lead, least) for each in range(2)]
        return self.card(
            scoring.lead(label, 1 - label), [points, *self.verdict(self.named(points, bins), totals, wins)]
        )

    def cards(self) -> Element:
        """A card for each class, in a chain whose last card gives the verdict. The first of equal totals wins."""
        scoring, classes = self.scoring, range(self.scoring.n_classes)
        points = [
            self.output(f"total of {spelt_in_xml(label)}", "predictedValue", isFinalResult=False)
            for label in self.labels
        ]
        totals = [field(output.attrib["name"]) for output in points]
        scores = [
            apply("+", total, start) for total, start in zip(totals, np.ceil(scoring.start).tolist(), strict=True)
        ]
        first_best = constant(classes[-1])
        for label in reversed(classes[:-1]):
            first_best = apply(
                "if", apply("greaterOrEqual", scores[label], apply("max", *scores[label:])), label, first_best
            )
        position = self.output("position of the class", "transformedValue", first_best, isFinalResult=False)
        bins = {label: {"closure": "closedClosed", "leftMargin": label, "rightMargin": label} for label in classes}
        wins = [apply("equal", field(position.attrib["name"]), label) for label in classes]
        shown = [self.output(f"points_{spelt_in_xml(self.labels[k])}", "transformedValue", totals[k]) for k in classes]
        last = [points[-1], position, *self.verdict(self.named(position, bins), totals, wins), *shown]
        cards = [self.card(scoring.total(k), [points[k]]) for k in classes[:-1]]
        cards.append(self.card(scoring.total(classes[-1]), last, [total.attrib["name"] for total in points[:-1]]))
        segments = [element("Segment", element("True"), card, id=number) for number, card in enumerate(cards, 1)]
        return element(
            "MiningModel",
            element("MiningSchema", *self.fields.inputs()),
            element("Segmentation", *segments, multipleModelMethod="modelChain"),
            functionName="regression",
        )

    def document(self) -> Element:
        scoring = self.scoring
        model = self.tree() if scoring.is_list else self.two_class_card() if scoring.n_classes == 2 else self.cards()
        values = [element("Value", value=label) for label in self.labels]
        target = element("DataField", *values, name=self.target, optype="categorical", dataType=self.label_type)
        return element(
            "PMML",
            element(
                "Header", element("Application", name="pyweka-moea", version=__version__), description=scoring.form
            ),
            element("DataDictionary", *self.fields.declarations(), target),
            *([element("TransformationDictionary", *self.fields.derived)] if self.fields.derived else []),
            model,
            xmlns="http://www.dmg.org/PMML-4_4",
            version="4.4",
        )


def pmml_document(scoring: Scoring) -> str:
    document = _Writer(scoring).document()
    indent(document, " ")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(document, encoding="unicode")
