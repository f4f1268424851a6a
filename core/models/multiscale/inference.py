"""How a multiscale fit answers noise in y, which gives every variance and effective parameter."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import csr_matrix

from ...spatial.neighborhoods import halving_bounds, typical_rows
from ...support.arrays import Floats, Indices
from ...support.linalg import NUMPY_HAS_BLAS, large_product, product
from ...support.task import Task
from .backfit import Step, backfit
from .smoothers import EXACT_ROWS, Additive, Sketch, times

EXACT_NUMBERS = 50_000_000
MAX_PROBES = 384
PROBES_AT_ONCE = 32
PROBE_TOLERANCE = 2e-3
CHECKED = 32
RIDGE = 1e-9


@dataclass(frozen=True)
class Responses:
    """Every row's unit of noise goes, with a sign, into one probe.

    With a probe for each row this is exact. With fewer, rows share a probe, but they lie far apart
    and their signs are random, so sums of squares over the probes remain unbiased.
    """

    probes: Indices
    signs: Floats
    partials: Floats
    """Each component's partial residual for each probe: (components, rows, probes), in single precision."""
    converged: bool = True

    @property
    def exact(self) -> bool:
        return self.partials.shape[2] == len(self.probes)

    def own(self, responses: Floats) -> Floats:
        """Each row's response to its own noise."""
        return responses[np.arange(len(self.probes)), self.probes] * self.signs


def respond(model: Additive, sketches: list[Sketch], seed: int, task: Task) -> Responses:
    rows = len(model.weight)
    if rows <= EXACT_ROWS and len(sketches) * rows**2 <= EXACT_NUMBERS:
        return Responses(np.arange(rows), np.ones(rows), _solve(model, sketches, task).astype(np.float32))
    # Rows at the same position of different k-d cells are spread like a lattice.
    bounds = halving_bounds(rows, MAX_PROBES)
    probes = np.arange(rows) - np.repeat(bounds[:-1], np.diff(bounds))
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], rows)
    smoothers: list[Step] = [sketch.single() for sketch in sketches]

    def solve(columns: Indices) -> tuple[Floats, bool]:
        noise = ((probes[:, None] == columns) * signs[:, None] / np.sqrt(model.weight)).astype(np.float32)
        start = np.zeros((len(sketches) + 1, *noise.shape), np.float32)
        found, converged = backfit(model.steps(smoothers, noise, noise=True), start, PROBE_TOLERANCE, task.part(0, 0))
        return noise - found.sum(0) + found, converged

    count = int(probes.max()) + 1
    runs = np.array_split(np.arange(count), -(-count // PROBES_AT_ONCE))
    partials, converged = np.empty((len(sketches) + 1, rows, count), np.float32), True
    for columns, (found, settled) in zip(runs, task.map(solve, runs), strict=True):
        partials[:, :, columns], converged = found, converged and settled
        task.report(columns[-1] / count)
    return Responses(probes, signs, partials, converged)


def _solve(model: Additive, sketches: list[Sketch], task: Task) -> Floats:
    """Backfitting's fixed point in closed form.

    With e the residual, a term's partial residual is p = e + Sp = (I - S)⁻¹e, and the components Sp and e add up to y.
    So y = (I + ΣG)e, where G = (I - S)⁻¹ - I. S reproduces its own term, so I - S takes a tiny ridge to be invertible.
    The two narrowest terms need no inverse, since (I - S₁)(I + G₁ + G₂)(I - S₂) = I - S₁S₂, and their S is sparse.
    """
    rows, count = len(model.weight), len(sketches)
    first, *others = sorted(range(count), key=lambda term: sketches[term].weights.nnz)
    second, identity = others.pop(0) if others else None, np.eye(rows)

    def smoother(term: int | None) -> csr_matrix:
        if term is None:
            return csr_matrix((rows, rows))
        x = model.x[term]
        after = x / model.with_prior(term, model.information(term, sketches[term])) / (1 + RIDGE)
        return sketches[term].scaled(after[:, 0], (model.weight * x)[:, 0])

    partials, regression = np.empty((count + 1, rows, rows)), model.regress(RIDGE)
    gains = large_product(model.global_x, regression) - len(others) * identity
    for done, term in enumerate(others):
        partials[term] = _inverse(identity - smoother(term).toarray())
        gains += partials[term]
        task.report(0.6 * (done + 1) / count)
    left, right = smoother(first), smoother(second)
    gains -= times(right.T, gains.T).T
    inverse = _inverse(identity + gains - times(left, gains + right.toarray()))
    noise = model.weight[:, 0] ** -0.5
    own = (inverse - times(left.T, inverse.T).T) * noise  # the second term's partial residual
    residual = own - times(right, own)
    for done, term in enumerate(others):
        task.report(0.7 + 0.3 * done / count)
        partials[term] = large_product(partials[term], residual)
    partials[-1] = residual + large_product(model.global_x, large_product(regression, residual))
    # The first term's is y less all the other components.
    partials[first] = np.diag(noise) - own + (len(others) + 2) * residual
    for term in (*others, count):
        partials[first] -= partials[term]
    if second is not None:
        partials[second] = own
    return partials


def _inverse(matrix: Floats) -> Floats:
    """NumPy's lets the interface run meanwhile, so SciPy's is only for a NumPy without BLAS."""
    return np.linalg.inv(matrix) if NUMPY_HAS_BLAS else lu_solve(lu_factor(matrix), np.eye(len(matrix)))


def unexplained(model: Additive, sketches: list[Sketch], task: Task) -> Floats:
    """What the other terms leave of each local term, then of each global one: (terms, rows). A slope rests on that."""
    values = np.hstack([model.x[..., 0].T, model.global_x])
    owners = np.minimum(np.arange(values.shape[1]), len(sketches))

    def without_own(index: int, step: Step) -> Step:
        return lambda others: step(others) * ((owners != index) & (owners > 0))

    steps = [without_own(*each) for each in enumerate(model.steps(list(sketches), values, noise=True))]
    return (values - backfit(steps, np.zeros((len(steps), *values.shape)), 1e-2, task)[0].sum(0)).T


def spot_check(model: Additive, sketches: list[Sketch], units: Floats, task: Task) -> Iterator[tuple[int, int, float]]:
    """Some rows and local terms, with their coefficient's variance worked out without probes.

    A coefficient is one row of a linear operator, which backfitting the transposed smoothers gives.
    `units` takes the local, then the global, coefficients to the local ones in their own units.
    """
    count, rows = len(sketches), typical_rows(len(model.weight), CHECKED)
    terms, columns = np.arange(len(rows)) % count, np.arange(len(rows))

    def local(term: int, sketch: Sketch) -> Step:
        x, wanted = model.x[term], np.zeros((len(model.weight), len(rows)))
        wanted[rows, columns] = units[terms, term]
        total = model.with_prior(term, model.information(term, sketch))
        return lambda others: model.weight * x * sketch.transposed((wanted - x * others) / total)

    def overall(others: Floats) -> Floats:
        return product(model.regression.T, units[terms, count:].T - product(model.global_x.T, others))

    steps = [*(local(term, sketch) for term, sketch in enumerate(sketches)), overall]
    found, _ = backfit(steps, np.zeros((count + 1, len(model.weight), len(rows))), 1e-3, task)
    variances = (found.sum(0) ** 2 / model.weight).sum(0)
    return zip(rows.tolist(), terms.tolist(), variances.tolist(), strict=True)
