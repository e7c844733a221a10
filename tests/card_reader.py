"""Scores a row from a card's print, as a person would. It knows nothing but the text, and shares no code."""

import math
import re
from fractions import Fraction

INTERVALS = {
    r"under (\S+)": lambda x, high: x < high,
    r"(\S+) or more": lambda x, low: x >= low,
    r"(\S+) to under (\S+)": lambda x, low, high: low <= x < high,
    r"(\S+) to (\S+)": lambda x, low, last: low <= x < last + 1,
    r"(\S+)": lambda x, value: value <= x < value + 1,
}
SIGNS = {"<": lambda a, b: a < b, "<=": lambda a, b: a <= b, ">=": lambda a, b: a >= b}


def number(value):
    return Fraction(str(value))


class Reader:
    def __init__(self, text, of_class=None):
        prose = " ".join(line[2:] for line in text.splitlines() if line.startswith("# "))
        typical = re.search(r"A missing value counts as: (.+?)\.( |$)", prose)
        self.typical = dict(pair.split(" ", 1) for pair in typical[1].split("; ")) if typical else {}
        self.typical |= dict(re.findall(r"Typical value of (\w+):  (.+?)  #", text))
        self.codes = {name: codes.split(", ") for name, codes in re.findall(r"Special codes of (\w+):  (.+)", text)}
        lists = re.findall(r"The labels of (\w+)(?:, in order,)? are (.+?)\.", prose)
        self.labels = {name: labels.split(", ") for name, labels in lists}
        blocks = re.sub(r",\n +", ", ", text.partition("# Add up")[2]).split("\n\n")[1:]
        blocks = [block for block in blocks if block.startswith("Points for")] if of_class else blocks[:1]
        self.words = set(re.findall(r"\w+", re.sub(r"  #.*", "", "\n".join(blocks))))
        card = "".join(block for block in blocks if not of_class or f" = {of_class}:" in block.splitlines()[0])
        self.tables, self.lines = {}, []
        for premise, points in re.findall(r"^([^#\n]+?): +([-+\d.]+)", card, re.MULTILINE):
            if row := re.fullmatch(r"(\w*)  +(.*)", premise):
                self.tables.setdefault(row[1] or list(self.tables)[-1], []).append((row[2], number(points)))
            else:
                self.lines.append((premise, number(points)))

    def value(self, row, name):
        """None if it is missing, as is a label that the card does not name."""
        value = row[name]
        if value is None or value != value or (isinstance(value, str) and value not in self.words):
            value = self.typical.get(name)
        return value if value is None or re.match("[a-zA-Z]", str(value)) else number(value)

    def is_code(self, name, value):
        return value in map(number, self.codes.get(name, []))

    def place(self, name, value):
        return self.labels[name].index(value) if name in self.labels else number(value)

    def steps(self, name, value, text):
        step, or_part, first, down, last = re.fullmatch(r"(\S+)( or part)? from (\S+)( down)? to (\S+)", text).groups()
        if value is None or self.is_code(name, value):
            return 0
        low, high = sorted(self.place(name, end) for end in (first, last))
        way = abs(min(max(self.place(name, value), low), high) - self.place(name, first))
        return (math.ceil if or_part else math.floor)(way / (1 if step == "level" else number(step)))

    def is_in_bin(self, name, value, text):
        if value is None or text == "missing":
            return value is None and text == "missing"
        if self.is_code(name, value) or text.startswith("code "):
            return text == f"code {value}"
        if text in ("any value", "otherwise"):
            return True
        if not isinstance(value, str):
            shape = next(shape for shape in INTERVALS if re.fullmatch(shape, text))
            return INTERVALS[shape](value, *map(number, re.fullmatch(shape, text).groups()))
        if ends := re.fullmatch(r"(\w+) to (\w+)", text):
            return self.place(name, ends[1]) <= self.place(name, value) <= self.place(name, ends[2])
        return value in text.split(", ")

    def meets(self, row, text):
        if slope := re.fullmatch(r"for each (.+) of (\w+) (from .+)", text):
            return self.steps(slope[2], self.value(row, slope[2]), f"{slope[1]} {slope[3]}")
        if between := re.fullmatch(r"(\S+) <= (\w+) (<=? \S+)", text):
            return self.meets(row, f"{between[2]} >= {between[1]}") and self.meets(row, f"{between[2]} {between[3]}")
        name, sign, other = re.fullmatch(r"(\w+) (is|not in|in|\S+) \{?(.+?)\}?", text).groups()
        value = self.value(row, name)
        if sign == "is" or value is None:
            return sign == "is" and (value is None) == (other == "missing")
        if sign in SIGNS:
            return not self.is_code(name, value) and SIGNS[sign](self.place(name, value), self.place(name, other))
        return (str(value) in other.split(", ")) == (sign in ("=", "in"))

    def points(self, row):
        total = 0
        for name, rows in self.tables.items():
            value = self.value(row, name)
            slopes = [(text.partition("for each ")[2], points) for text, points in rows if "for each" in text]
            total += sum(points * self.steps(name, value, text) for text, points in slopes)
            bins = [(text, points) for text, points in rows if "for each" not in text]
            if isinstance(row[name], str) and any(text == "otherwise" for text, _ in bins):
                value = row[name]  # the reader cannot know whether training had it
            total += next((points for text, points in bins if self.is_in_bin(name, value, text)), 0)
        for premise, points in self.lines:
            parts = premise.removeprefix("unless ").split(" AND ")
            times = math.prod(part == "always" or self.meets(row, part) for part in parts)
            total += points * (not times if premise.startswith("unless ") else times)
        return float(total)


def points_by_hand(text, row):
    return Reader(text).points(row)
