"""A rule under search is an array of conditions, each packed into one number, so that its length is its size.

The conditions on one feature stand together as a clause: one or two bounds, labels to allow, or labels to exclude,
perhaps followed by MISSING; or else MISSING or PRESENT alone.
"""

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.learners.lists.rows import MOST_SETS, ListRows, clear, copy_words

AT_LEAST, BELOW, IS, IS_NOT, PRESENT, MISSING = range(6)
MOST_CONDITIONS = 64  # in one rule
FEATURE_SHIFT = 32
KIND_SHIFT = 24
KIND_MASK = 0xFF
CODE_MASK = 0xFFFFFF


def unpacked(condition: int) -> tuple[int, int, int]:
    """Feature, kind and code, for Python."""
    return condition >> FEATURE_SHIFT, condition >> KIND_SHIFT & KIND_MASK, condition & CODE_MASK


@inlined
def packed(feature: int, kind: int, code: int) -> int:
    return feature << FEATURE_SHIFT | kind << KIND_SHIFT | code


@inlined
def feature_of(condition: int) -> int:
    return condition >> FEATURE_SHIFT


@inlined
def kind_of(condition: int) -> int:
    return condition >> KIND_SHIFT & KIND_MASK


@inlined
def clause_end(rule: Array, start: int) -> int:
    stop = start + 1
    while stop < len(rule) and feature_of(rule[stop]) == feature_of(rule[start]):
        stop += 1
    return stop


@inner
def clause_cover(rows: ListRows, clause: Array, out: Array, scratch: Array) -> None:
    """The rows that satisfy a clause."""
    feature = feature_of(clause[0])
    opening = kind_of(clause[0])
    present = rows.sets[rows.first_set[feature]]
    for word in range(len(out)):
        out[word] = 0 if opening in (IS, MISSING) else present[word]
    for condition in clause:
        kind = kind_of(condition)
        code = condition & CODE_MASK
        named = scratch
        if kind == MISSING:
            for word in range(len(out)):
                out[word] |= rows.everyone[word] & ~present[word]
        if kind in (MISSING, PRESENT):
            continue
        if rows.n_codes[feature] <= MOST_SETS:
            named = rows.sets[rows.first_set[feature] + 1 + code]
        else:
            starts = rows.code_start[rows.first_code[feature] :]
            first = starts[0 if rows.is_numeric[feature] else code]
            stop = starts[code if rows.is_numeric[feature] else code + 1]
            clear(named)
            for index in range(first, stop):
                named[rows.by_code[index] >> 6] |= signed(1) << (rows.by_code[index] & 63)
        if kind == IS:
            for word in range(len(out)):
                out[word] |= named[word]
        else:
            flip = 0 if kind == BELOW else -1
            for word in range(len(out)):
                out[word] &= named[word] ^ flip


@inner
def rule_cover(rows: ListRows, rule: Array, out: Array, allowed: Array, scratch: Array) -> None:
    """The rows that satisfy a rule. `allowed[i]` is left holding those that satisfy the clause that starts at i."""
    copy_words(rows.everyone, out)
    start = signed(0)
    while start < len(rule):
        stop = clause_end(rule, start)
        clause_cover(rows, rule[start:stop], allowed[start], scratch)
        for word in range(len(out)):
            out[word] &= allowed[start, word]
        start = stop
