"""A check as text for a terminal."""

from pyweka_moea.checking import tables
from pyweka_moea.checking.findings import Finding
from pyweka_moea.checking.stability import SAMPLE_SHARE, Stability
from pyweka_moea.checking.tables import Table
from pyweka_moea.checking.verdict import Verdict
from pyweka_moea.data.values import printable
from pyweka_moea.printing.numbers import counted
from pyweka_moea.printing.tables import aligned

MOST_ATTRIBUTES = 20
WIDEST_WORDS = 44  # longer ones stand on a line of their own


def table_text(table: Table, mark: str = "!") -> str:
    if not table.rows:
        return ""
    rows = [table.headings, *table.rows]
    short = [["" if len(first) > WIDEST_WORDS else first, *others] for first, *others in rows]
    lines = [table.title] if table.title else []
    for position, (row, line) in enumerate(zip(rows, aligned(short, table.n_words), strict=True), -1):
        margin = f"{mark} " if position in table.flagged else "  "
        if len(row[0]) > WIDEST_WORDS:
            lines.append(margin + row[0])
            margin = "  "
        lines.append((margin + line).rstrip())
    return "\n".join(lines + [table.note] * bool(table.note))


def heading_text(finding: Finding, index: int, verdict: Verdict, cautions: list[str]) -> str:
    where = f" of {printable(finding.rows.name)}" if finding.rows.name else ""
    lines = [f"Model {index} ({finding.fingerprint}) on {counted(len(finding.rows), 'row')}{where}.", verdict.headline]
    lines += [f"! {printable(flag)}" for flag in verdict.flags]
    return "\n".join(lines + [f"Caution: {printable(caution)}" for caution in cautions])


def stability_tables(stability: Stability | None, has_classes: bool) -> list[Table]:
    if stability is None:
        return []
    figures = (stability.agreement, stability.lowest_agreement, stability.mutual_agreement)
    what = "Rows decided alike" if has_classes else "Correlation of predictions"
    whose = ("With this model, on average", "With this model, at worst", "Between two new models")
    text = (tables.SHARE if has_classes else tables.DECIMAL).text
    title = f"Stability: {stability.n_refits} searches, each on {100 * SAMPLE_SHARE:.0f} % of these rows"
    agreements = [[name, text(figure)] for name, figure in zip(whose, figures, strict=True)]
    attributes = [[printable(name), f"{100 * share:.0f} %"] for name, share in stability.attributes.items()]
    conditions = [[condition, f"{100 * share:.0f} %"] for condition, share in stability.conditions.items()]
    return [
        Table(title, ["", what], agreements),
        Table("How often each attribute is used", ["Attribute", "Searches"], attributes[:MOST_ATTRIBUTES]),
        Table("How often each condition, or one much like it, returns", ["Condition", "Searches"], conditions),
    ]


def threshold_text(finding: Finding) -> str:
    model = finding.model
    if model.threshold:
        return model.threshold.text(model.class_text(model.threshold.positive)).partition("\n")[0]
    return "With no threshold, each row gets its likeliest class." * model.schema.has_classes
