"""Flags that say how to read a table."""

from typing import Any


def add_reading(command: Any, with_class: bool = True) -> None:
    group = command.add_argument_group("reading the table")
    if with_class:
        group.add_argument(
            "--target", "--class", dest="class_name", metavar="NAME", help="the column to predict (default: the last)"
        )
    group.add_argument("--nominal", action="append", default=[], metavar="NAME", help="read this column as labels")
    group.add_argument("--numeric", action="append", default=[], metavar="NAME", help="read this column as numbers")
    group.add_argument(
        "--missing",
        action="append",
        metavar="TEXT",
        help="a text that stands for a missing value, as an empty cell does (default: ?, NA, NULL and the like)",
    )
    group.add_argument("--encoding", help="the text encoding (default: detected)")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark (default: detected)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: the largest table)")
    group.add_argument(
        "--header", type=int, metavar="LINE", help="the header's line, or 0 for none (default: detected)"
    )
