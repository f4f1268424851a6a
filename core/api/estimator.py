"""GWR as a scikit-learn estimator."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..models.learning.learners import require_scikit_learn
from ..support.arrays import Floats
from ..support.messages import GwrError, Message
from .applying import predict
from .fitting import FamilyName, KernelName, fit_gwr, fit_mgwr

require_scikit_learn()

from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.metrics import r2_score  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class GWRRegressor(RegressorMixin, BaseEstimator):
    """`fit_gwr`, or `fit_mgwr` if `multiscale`, for pipelines and searches. `options` are any other keywords of theirs.

    The places go to `fit`, `predict` and `score` as `geometry`, or come with X if that is a GeoDataFrame. With
    `sklearn.set_config(enable_metadata_routing=True)`, `cross_val_score(..., params={"geometry": ...})` splits them
    with the rows. After `fit`, `model_` is the whole result. A binary model predicts probabilities.
    """

    __metadata_request__fit: ClassVar = {"geometry": True}
    __metadata_request__predict: ClassVar = {"geometry": True}
    __metadata_request__score: ClassVar = {"geometry": True}

    def __init__(
        self,
        bandwidth: Any = None,
        *,
        adaptive: bool = True,
        kernel: KernelName = "bisquare",
        family: FamilyName = "gaussian",
        multiscale: bool = False,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.bandwidth, self.adaptive, self.kernel, self.family = bandwidth, adaptive, kernel, family
        self.multiscale, self.options = multiscale, options

    def fit(self, X: Any, y: ArrayLike, geometry: Any = None) -> "GWRRegressor":
        options = {"adaptive": self.adaptive, "kernel": self.kernel, "family": self.family, **(self.options or {})}
        model, keyword = (fit_mgwr, "bandwidths") if self.multiscale else (fit_gwr, "bandwidth")
        self.model_ = model(_places(X, geometry), X, y, **{keyword: self.bandwidth, **options})
        self.n_features_in_ = len(self.model_.study.sample.variables)
        return self

    def predict(self, X: Any, geometry: Any = None) -> Floats:
        check_is_fitted(self)
        return predict(self.model_, _places(X, geometry), X, threads=self.model_.threads).mean

    def score(self, X: Any, y: ArrayLike, geometry: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """R² of the predictions, over the rows that have no missing value."""
        observed, predicted = np.asarray(y, float), self.predict(X, geometry)
        known = np.isfinite(observed + predicted)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(observed[known], predicted[known], sample_weight=weights))


def _places(X: Any, geometry: Any) -> Any:
    if geometry is None and not hasattr(X, "geometry"):
        raise GwrError(
            Message(
                "Give the places as geometry, or X as a GeoDataFrame. cross_val_score passes geometry on after "
                "sklearn.set_config(enable_metadata_routing=True), but with scoring, or in cross_val_predict, X must "
                "be a GeoDataFrame."
            )
        )
    return X.geometry if geometry is None else geometry
