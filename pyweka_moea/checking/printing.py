"""A check as text for a terminal."""

import textwrap

from pyweka_moea.checking.findings import Finding
from pyweka_moea.checking.tables import TextTable
from pyweka_moea.checking.verdict import Verdict
from pyweka_moea.data.values import printable
from pyweka_moea.printing.numbers import counted
from pyweka_moea.printing.tables import aligned

NOTE_WIDTH = 110
WIDEST_WORDS = 44  # longer ones stand on a line of their own


def table_text(table: TextTable, mark: str = "!") -> str:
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
    notes = (line for note in table.note.splitlines() for line in textwrap.wrap(note, NOTE_WIDTH))
    return "\n".join([*lines, *notes])


def heading_text(finding: Finding, index: int, verdict: Verdict, cautions: list[str]) -> str:
    where = f" of {printable(finding.rows.name)}" if finding.rows.name else ""
    lines = [f"Model {index} ({finding.fingerprint}) on {counted(len(finding.rows), 'row')}{where}.", verdict.headline]
    lines += [f"! {printable(flag)}" for flag in verdict.flags]
    return "\n".join(lines + [f"Caution: {printable(caution)}" for caution in cautions])


def threshold_text(finding: Finding) -> str:
    model = finding.model
    if model.threshold:
        return model.threshold.text(model.class_text(model.threshold.positive)).partition("\n")[0]
    return "With no threshold, each row gets its likeliest class." if model.schema.has_classes else ""
