"""Short, round numbers for cuts."""

import math

from pyweka_moea.data.values import DAY_MS


def round_threshold(below: float, above: float) -> float:
    """A round t with below < t <= above, so that `x >= t` splits two neighbouring values.

    It keeps to the middle half of the gap, since a cut at the very edge generalises worse. Where the values are
    neighbours on their own decimal grid, such as 3 and 4, nothing can fall between them, and t is the upper one.
    """
    middle, reach = below / 2 + above / 2, above / 4 - below / 4
    if not below < middle < above or reach < 1e-300 or reach > 1e300:
        return middle if below < middle <= above else above
    coarsest = -math.ceil(math.log10(reach * 4)) - 1
    for decimals in range(coarsest, coarsest + 5):
        on_grid = round(below, decimals) == below and round(above, decimals) == above
        if decimals >= 0 and on_grid and math.isclose(above - below, 10.0**-decimals, rel_tol=1e-3):
            return above
        candidate = round(middle, decimals)
        if abs(candidate - middle) <= reach and below < candidate <= above:
            return candidate + 0.0
    return middle


def round_date_threshold(below: float, above: float) -> float:
    """The same for instants in milliseconds: a midnight if one fits, else an hour, a minute or a second."""
    for unit in (DAY_MS, 3_600_000, 60_000, 1000):
        candidate = float(math.floor((below + above) / 2 / unit + 0.5) * unit)
        if below < candidate <= above:
            return candidate
    return above


def significant_digits(number: float) -> int:
    return len(repr(abs(float(number))).partition("e")[0].replace(".", "").strip("0"))
