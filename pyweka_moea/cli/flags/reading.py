"""Flags that say how to read a table."""

import argparse
import csv
from typing import Any


class _Order(argparse.Action):
    def __call__(self, parser: Any, arguments: Any, text: Any, flag: Any = None) -> None:
        name, _, labels = text.partition("=")
        order = [label.strip() for label in next(csv.reader(labels.splitlines(), skipinitialspace=True), [])]
        arguments.order = arguments.order | {name: order}


def add_reading(command: Any, with_class: bool = True) -> None:
    group = command.add_argument_group("reading the table")
    if with_class:
        group.add_argument(
            "--target", "--class", dest="class_name", metavar="NAME", help="the column to predict (default: the last)"
        )
    group.add_argument("--nominal", action="append", default=[], metavar="NAME", help="read this column as labels")
    group.add_argument("--numeric", action="append", default=[], metavar="NAME", help="read this column as numbers")
    group.add_argument(
        "--order",
        action=_Order,
        default={},
        metavar="NAME=LOW,...,HIGH",
        help="this column's labels from lowest to highest; NAME alone takes the order that the file declares",
    )
    group.add_argument(
        "--missing",
        action="append",
        metavar="TEXT",
        help="one more text that stands for a missing value, as ?, NA and NULL do; a model remembers it",
    )
    group.add_argument("--encoding", help="the text encoding (default: detected)")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark (default: detected)")
    group.add_argument(
        "--sheet", metavar="NAME", help="a workbook's sheet, or a zip archive's file (default: detected)"
    )
    group.add_argument(
        "--header", type=int, metavar="LINE", help="the header's line, or 0 for none (default: detected)"
    )
