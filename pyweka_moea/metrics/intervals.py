"""How sure a rate is."""

import math

Z_95 = 1.959963984540054


def wilson_interval(hits: float, rows: float) -> tuple[float, float]:
    """Wilson's 95 % score interval, which stays honest for few rows and for rates near 0 or 1."""
    if rows <= 0:
        return 0.0, 1.0
    centre = hits + Z_95**2 / 2
    reach = Z_95 * math.sqrt(max(0.0, hits * (1 - hits / rows)) + Z_95**2 / 4)
    return max(0.0, (centre - reach) / (rows + Z_95**2)), min(1.0, (centre + reach) / (rows + Z_95**2))
