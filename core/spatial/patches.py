"""Patches: nearby places whose windows are so alike that a few of them stand for all."""

import itertools
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats, Indices
from ..support.linalg import product

DEGREE = 4
CHECKS = 6
NEGLIGIBLE = 1e-4
"""A monomial that earlier ones explain to within this needs no node, as on a line or a small part of the globe."""


@dataclass(frozen=True)
class Patch:
    """A polynomial through the nodes gives the other places. The checks show how far off it is."""

    places: Indices
    nodes: Indices
    checks: Indices
    """Both are positions among the places."""
    basis: Floats
    """(nodes, places): Newton's polynomials, each of which is zero at all earlier nodes."""
    diameter: float = 0.0
    knows_radii: bool = False

    @classmethod
    def stack(cls, places: Indices) -> "Patch":
        """Of places on one spot, which is exact."""
        return cls(places, np.zeros(1, int), np.zeros(0, int), np.ones((1, len(places))))

    @classmethod
    def of(cls, places: Indices, points: Floats, radii: Floats | None = None) -> "Patch":
        """The distance to the kth neighbor is rough, so the places' own `radii` can be one more variable.

        Each node is where those before it interpolate the next monomial worst (Leja's points). So is each check.
        """
        low, high = points.min(0), points.max(0)
        scale = (high - low).max() / 2 or np.inf
        axes = np.ascontiguousarray((points - (low + high) / 2).T / scale)
        if radii is not None:
            axes = np.vstack([axes, (radii - radii.mean()) / scale])
        monomials = [each for degree in range(DEGREE + 1) for each in _monomials(axes, degree)]
        left, nodes, basis = np.array([*monomials, *_monomials(axes, DEGREE + 1)]), [], []
        checks = np.linspace(0, len(places) - 1, 2 * CHECKS + 1).astype(int)[1::2].tolist()
        for index, values in enumerate(left):
            worst = int(np.abs(values).argmax())
            if abs(values[worst]) > NEGLIGIBLE:
                values /= values[worst]
                left[index + 1 :] -= left[index + 1 :, worst, None] * values
                if index < len(monomials):
                    nodes.append(worst)
                    basis.append(values)
                else:
                    checks.insert(0, worst)
        diameter = float(np.linalg.norm(high - low))
        return cls(places, np.array(nodes), np.array(checks[:CHECKS]), np.array(basis), diameter, radii is not None)

    @property
    def solved(self) -> Indices:
        """The places that need windows of their own: the nodes, then the checks."""
        return self.places[np.append(self.nodes, self.checks)]

    @property
    def is_worth_trying(self) -> bool:
        """A node's window costs more than that of a place among its neighbors, and the try may fail."""
        return len(self.places) >= 3 * len(self.solved)

    def spread(self, found: dict[str, np.ndarray], at: Indices | slice) -> dict[str, np.ndarray]:
        """From arrays whose first entries are the nodes', to the places at these positions. Flags are the first's."""
        blend = product(self.basis[:, at].T, np.linalg.inv(self.basis[:, self.nodes].T))

        def one(values: np.ndarray) -> np.ndarray:
            if values.dtype == bool:
                return np.repeat(values[:1], len(blend), axis=0)
            by_node = values[: len(self.nodes)].reshape(len(self.nodes), -1)
            return product(blend, by_node.astype(float)).reshape(len(blend), *values.shape[1:])

        return {name: one(values) for name, values in found.items()}


def _monomials(axes: Floats, degree: int) -> list[Floats]:
    return [axes[list(each)].prod(0) for each in itertools.combinations_with_replacement(range(len(axes)), degree)]
