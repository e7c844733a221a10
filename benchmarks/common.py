"""What the benchmarks share: their data sets, and their one argument."""

import argparse
from pathlib import Path

PAPER_SIX = ["breast-cancer", "monk2", "tic-tac-toe", "car", "kr-vs-kp", "nursery"]
STANDARD_TWENTY = [
    *("breast-cancer", "breast-w", "car", "colic", "credit-g", "diabetes", "heart-c", "hepatitis", "iris", "kr-vs-kp"),
    *("mushroom", "segment", "sick", "sonar", "soybean", "tic-tac-toe", "vehicle", "vote", "wine", "zoo"),
]
LARGE = ["nursery", "letter", "adult"]


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="a folder with the data sets as NAME.arff")
    return arguments


def show(frame, digits=2):
    print(frame.to_markdown(floatfmt=f",.{digits}f"), end="\n\n", flush=True)
