"""The prose that releases 0.1 and 0.2 printed among their rules. Today's commentary stands behind `#`."""

import re

PROSE = (
    "The first rule that fits a row ",
    "Add up the points of the lines ",
    "Each class's probability is in proportion",
    "Of equal totals, ",
    "In brackets: ",
    "Counts and rates are the true ones.",
    "On the training rows, ",
    "These rules were changed by hand",
    "Release 0.1 stored these counts",
)
NO_VOTES = "No attribute tells the classes apart:"
RISK_HEADING = re.compile(r"The first rule that fits a row gives its risk of (?!each class\.$)(.+?)\.?", re.IGNORECASE)
VERDICT = re.compile(r"The (?:weighted )?log-odds are .*?\. The card predicts .*?(?: from a total of (-?\d{1,9}))?\.")
_TABLE_HEADING = re.compile(r"The front \(> marks .*|total +risk( .*)?")
_TABLE_ROW = re.compile(
    r"model +rules +conditions .*|>? *\d+ +\d+ +\d+ +(unknown|[-\d]).*|[-\d.<>= |to]+%[-\d.<>= |to%]*"
)


def is_table_line(line: str, follows_one: bool) -> bool:
    """Of the table of totals, or of the front."""
    return bool(_TABLE_HEADING.fullmatch(line) or (follows_one and _TABLE_ROW.fullmatch(line)))
