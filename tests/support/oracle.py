"""A deliberately naive GWR: a loop over places, dense weights, and one library solve each."""

from types import SimpleNamespace

import numpy as np
import statsmodels.api as sm

KERNELS = {
    "bisquare": lambda u: np.where(u < 1, (1 - u**2) ** 2, 0),
    "gaussian": lambda u: np.exp(-(u**2) / 2),
    "gaussian-arcgis": lambda u: np.exp(-(u**2)),
    "exponential": lambda u: np.exp(-u),
    "tricube": lambda u: np.where(u < 1, (1 - u**3) ** 3, 0),
    "boxcar": lambda u: (u <= 1) * 1.0,
}


def weights(coords, place, bandwidth, kernel="bisquare", adaptive=True, neighbor_limit=None):
    distances = np.linalg.norm(coords - place, axis=1)
    radius = np.sort(distances)[int(bandwidth) - 1] if adaptive else bandwidth
    if radius == distances.min():
        radius = distances[distances > radius].min()
    found = KERNELS[kernel](distances / radius)
    return found * (distances <= np.sort(distances)[neighbor_limit - 1]) if neighbor_limit else found


def with_intercept(X):
    return np.column_stack([np.ones(len(X)), X])


def operators(coords, design, places, **window):
    """C for each place: (places, terms, rows)."""
    roots = [np.sqrt(weights(coords, place, **window)) for place in places]
    return np.array([np.linalg.lstsq(design * root[:, None], np.diag(root), rcond=None)[0] for root in roots])


def summarize(C, design, y, by_trace=False):
    """Everything that follows from the operator that takes y to each row's coefficients."""
    n, hat = len(y), np.einsum("ij,ijk->ik", design, C)
    trace, rss = np.trace(hat), ((y - hat @ y) ** 2).sum()
    dof = n - trace if by_trace else n - 2 * trace + (hat**2).sum()
    return SimpleNamespace(
        coefficients=C @ y,
        standard_errors=np.sqrt(rss / dof * (C**2).sum(2)),
        fitted=hat @ y,
        influence=np.diag(hat),
        sigma2=rss / dof,
        aicc=n * np.log(2 * np.pi * rss / n) + n * (n + trace) / (n - 2 - trace),
    )


def gwr(coords, X, y, **window):
    design = with_intercept(X)
    return summarize(operators(coords, design, coords, **window), design, y)


def mixed_operator(coords, local, fixed, places, **window):
    """C of a model with global terms, which come last."""
    design = with_intercept(local)
    left = np.eye(len(coords)) - np.einsum("ij,ijk->ik", design, operators(coords, design, coords, **window))
    overall = np.linalg.lstsq(left @ fixed, left, rcond=None)[0]
    C = operators(coords, design, places, **window) @ (np.eye(len(coords)) - fixed @ overall)
    return np.concatenate([C, np.broadcast_to(overall, (len(places), *overall.shape))], axis=1)


def multiscale_operator(coords, X, bandwidths):
    """C of backfitting's fixed point, from one large linear system. An infinite bandwidth is global."""
    n, design = len(X), with_intercept(X - X.mean(0))
    smoothers = [
        operators(coords, x[:, None], coords, bandwidth=b)[:, 0] if b < np.inf else np.tile(x / (x @ x), (n, 1))
        for x, b in zip(design.T, bandwidths, strict=True)
    ]
    system = np.block(
        [[np.eye(n) if j == k else A * x for k, x in enumerate(design.T)] for j, A in enumerate(smoothers)]
    )
    C = np.linalg.solve(system, np.vstack(smoothers)).reshape(-1, n, n).transpose(1, 0, 2)
    C[:, 0] -= np.einsum("j,ijk->ik", X.mean(0), C[:, 1:])
    return C


def generalized(coords, X, y, places, family, offset=None, case=1.0, **window):
    """statsmodels' GLM at each place, with the sandwich covariance."""
    design, coefficients, covariances = with_intercept(X), [], []
    for place in places:
        w = weights(coords, place, **window)
        near = w > 0
        part = None if offset is None else offset[near]
        fit = sm.GLM(y[near], design[near], family, offset=part, var_weights=(w * case)[near]).fit(tol=1e-13)
        working = family.weights(fit.mu) * (case * np.ones(len(y)))[near]
        bread = np.linalg.inv(design[near].T * (w[near] * working) @ design[near])
        coefficients.append(fit.params)
        covariances.append(bread @ (design[near].T * (w[near] ** 2 * working) @ design[near]) @ bread)
    return np.array(coefficients), np.array(covariances)
