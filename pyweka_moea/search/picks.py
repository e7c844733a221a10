"""Picks from a front that need no further search. The front's models are given smallest first."""

from collections.abc import Sequence

import numpy as np


def knee(sizes: Sequence[int], losses: Sequence[float]) -> int:
    """The point farthest below the straight line between the front's two ends; the last, if none is below."""
    depths = np.interp(sizes, [sizes[0], sizes[-1]], [losses[0], losses[-1]]) - np.array(losses)
    depths[-1] += 1e-12
    return int(depths.argmax())


def penalised(sizes: Sequence[int], nats: Sequence[float], nats_per_size: float) -> int:
    """Minimum description length: the model's size, plus the nats that it leaves unexplained."""
    return int(np.argmin(np.array(nats) + nats_per_size * np.array(sizes)))


def quick_picks(
    sizes: Sequence[int], losses: Sequence[float], nats: Sequence[float], nats_per_size: float
) -> dict[str, int]:
    return {"knee": knee(sizes, losses), "penalised": penalised(sizes, nats, nats_per_size), "best": len(sizes) - 1}
