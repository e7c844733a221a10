"""The tables of what repeated searches showed."""

from pyweka_moea.checking.alternatives import Alternative
from pyweka_moea.checking.findings import Finding
from pyweka_moea.checking.searches import FOLDS
from pyweka_moea.checking.stability import Stability
from pyweka_moea.checking.tables import DECIMAL, SHARE, TextTable
from pyweka_moea.data.values import printable
from pyweka_moea.metrics.intervals import flattened
from pyweka_moea.metrics.names import with_interval

MOST_ATTRIBUTES = 20


def stability_tables(finding: Finding, stability: Stability | None) -> list[TextTable]:
    if stability is None:
        return []
    differences = stability.difference, stability.greatest_difference, stability.mutual_difference
    agreements = stability.agreement, stability.lowest_agreement, stability.mutual_agreement
    what = "Risks" if finding.gives_risks else "Predictions"
    columns = {
        "": ["With this model, on average", "With this model, at worst", "Between two new models"],
        f"{what} differ by": list(map(finding.describe("expected").text, differences)),
    }
    decisions = finding.whole.predicted.decisions
    if decisions is None:
        columns["Correlation"] = list(map(DECIMAL.text, agreements))
    elif decisions.min() < decisions.max():  # models that give every row one class agree for nothing
        columns["Rows decided alike"] = list(map(SHARE.text, agreements))
    title = f"Stability: {stability.n_refits} searches, each on {100 - 100 / FOLDS:.0f} % of these rows"
    attributes = [[printable(name), f"{100 * share:.0f} %"] for name, share in stability.attributes.items()]
    conditions = [[condition, f"{100 * share:.0f} %"] for condition, share in stability.conditions.items()]
    note = "A difference is the mean, over the rows, of the gap between two models' predictions."
    return [
        TextTable(title, list(columns), list(map(list, zip(*columns.values(), strict=True))), note),
        TextTable("How often each attribute is used", ["Attribute", "Searches"], attributes[:MOST_ATTRIBUTES]),
        TextTable("How often each condition, or one much like it, returns", ["Condition", "Searches"], conditions),
    ]


def _listed(names: list[str]) -> str:
    return ", ".join(map(printable, names))


def alternative_tables(finding: Finding, alternatives: list[Alternative] | None) -> list[TextTable]:
    if alternatives is None:
        return []
    leading = finding.describe(finding.model.schema.reporting.leading)
    rows = []
    notes = ["The loss is that of the best model of like size without the attribute, on held-out rows."]
    for one in alternatives:
        lost = with_interval(flattened({"lost": one.quality_lost}), "lost", leading)
        rows.append([printable(one.attribute), one.role, _listed(one.stand_ins) or "none", lost])
        if one.stands_in_for:
            excluded = _listed(one.stands_in_for)
            notes.append(f"{printable(one.attribute)} largely stands in for {excluded}, which the fit excluded.")
    headings = ["Attribute", "Is", "Stand-ins", f"{leading.title} lost"]
    proxies = [position for position, one in enumerate(alternatives) if one.stands_in_for]
    return [TextTable("Without each attribute", headings, rows, "\n".join(notes), proxies, n_words=3)]
