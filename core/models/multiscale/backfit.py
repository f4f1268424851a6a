"""Backfitting: components that each answer the sum of the others, iterated until they agree."""

from collections.abc import Callable, Sequence

import numpy as np

from ...support.arrays import Floats
from ...support.linalg import Factor
from ...support.task import Task

MAX_SWEEPS = 200
MEMORY = 8

Step = Callable[[Floats], Floats]
"""The sum of the other components -> this one. Both are (rows, columns)."""


def backfit(steps: Sequence[Step], start: Floats, tolerance: float, task: Task) -> tuple[Floats, bool]:
    """The components, (steps, rows, columns), and whether they converged. Columns are independent.

    Plain sweeps crawl when variables are correlated, so each starts from the mix of the last few
    that leaves the least change (Anderson acceleration).
    """
    state, columns = start, start.shape[2]
    moves, turns = np.zeros((2, MEMORY, *start.shape), start.dtype)
    gram, last, first = np.zeros((MEMORY, MEMORY, columns)), None, 0.0
    for sweep in range(MAX_SWEEPS):
        swept, total = state.copy(), state.sum(0)
        for component, step in zip(swept, steps, strict=True):
            total -= component
            component[:] = step(total)
            total += component
        change = swept - state
        size = float(np.sqrt(_inner(change, change).sum() / max(_inner(swept, swept).sum(), 1e-300)))
        first = first or size
        if size <= tolerance:
            return swept, True
        task.report(float(np.log(first / size) / np.log(first / tolerance)))
        state = swept
        if last:
            slot, kept = (sweep - 1) % MEMORY, min(sweep, MEMORY)
            moves[slot], turns[slot] = swept - last[0], change - last[1]
            gram[slot, :kept] = gram[:kept, slot] = _inner(turns[:kept], turns[slot])
            floor = 1e3 * np.finfo(start.dtype).eps * np.einsum("iik->ik", gram)[:kept]
            mix = Factor.of(gram[:kept, :kept], floor).solve(_inner(turns[:kept], change))
            state = swept - np.einsum("mk,msrk->srk", mix.astype(start.dtype), moves[:kept])
        last = swept, change
    return swept, False


def _inner(a: Floats, b: Floats) -> Floats:
    return np.einsum("...srk,srk->...k", a, b)
