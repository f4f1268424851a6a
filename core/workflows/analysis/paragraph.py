"""A run's methods, as a paper would state them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ...data.study import Study
from ...models.learning.learners import Learning
from ...results.fit import Fit
from ...results.fitted import Fitted
from ...support.messages import Message
from ...support.numerals import number
from ...support.version import version
from ..audit import on_globe
from .bandwidths import bandwidth_text
from .base import Inference, term_names, time_sentences
from .references import REFERENCES

KERNELS: dict[str, Message] = {
    "bisquare": Message("a bisquare kernel"),
    "gaussian": Message("a Gaussian kernel, exp(−u²/2),"),
    "gaussian-arcgis": Message("a Gaussian kernel, exp(−u²),"),
    "exponential": Message("an exponential kernel"),
    "tricube": Message("a tricube kernel"),
    "boxcar": Message("a boxcar kernel"),
}
FAMILY_SOURCES = {
    "poisson": "Nakaya et al. 2005",
    "negative-binomial": "da Silva and Rodrigues 2014",
    "beta-binomial": "Williams 1982",
}


@dataclass
class Paragraph:
    study: Study
    fit: Fitted
    inference: Inference
    learning: Learning | None = None
    _cited: set[str] = field(default_factory=set)

    def text(self, say: Callable[[Message], str] = str) -> tuple[str, list[str]]:
        """And the works that it cites."""
        parts = [self._model(), self._terms(), self._windows(), self._tests()]
        software = Message("The analysis used GWR Toolbox {version}.", version=version())
        text = " ".join(map(say, [*(sentence for part in parts for sentence in part), software]))
        return text, [entry for key, entry in REFERENCES.items() if key in self._cited]

    def _cite(self, *keys: str) -> str:
        self._cited.update(keys)
        return "; ".join(keys)

    def _model(self) -> Iterator[Message]:
        sample, fit = self.study.sample, self.fit
        values = {"dependent": "ln " * sample.log_y + sample.dependent, "rows": len(sample), "method": self._method()}
        if fields := ["ln " * each.is_logged + each.name for each in sample.variables]:
            yield Message(
                "We modeled {dependent} on {fields} in {rows:,} observations by {method}.", fields=fields, **values
            )
        else:
            yield Message("We smoothed {dependent} in {rows:,} observations by {method}.", **values)
        if lost := self.study.selection.filled - len(sample):
            yield Message("{count:,} more lacked a usable value or a location.", count=lost)
        if isinstance(fit, Fit):
            family, source = fit.family.title, FAMILY_SOURCES.get(fit.family.name) if fit.local_bandwidths else None
            cited = Message("{name} ({value})", name=family, value=self._cite(source)) if source else family
            yield Message("The model was {family}.", family=cited)

    def _method(self) -> Message:
        if self.learning and self.learning.is_blend:
            source = self._cite("Wolpert 1992", "Friedman 2001", "Pedregosa et al. 2011")
            return Message("a blend of GWR, gradient boosting and nearest neighbors ({source})", source=source)
        if self.learning:
            own = {"forest": ["Breiman 2001"], "boosting": ["Friedman 2001"]}.get(self.learning.learner, [])
            name = type(self.learning.estimator).__name__ if self.learning.estimator else self.learning.learner
            source = self._cite(*own * (not self.learning.estimator), "Pedregosa et al. 2011")
            return Message("geographically weighted machine learning ({name}; {source})", name=name, source=source)
        if self.fit.kind == "mgwr":
            source = self._cite("Fotheringham et al. 2017", "Yu et al. 2020")
            return Message("multiscale geographically weighted regression ({source})", source=source)
        if self.fit.kind == "gwr":
            source = self._cite("Brunsdon et al. 1996", "Fotheringham et al. 2002")
            return Message("geographically weighted regression ({source})", source=source)
        return Message("one regression for the whole area")

    def _terms(self) -> Iterator[Message]:
        schema, sample, settings = self.study.schema, self.study.sample, self.fit.settings
        for name, sentence in (
            (sample.event, Message("The outcome was “{field}”.", field=sample.event)),
            (schema.exposure, Message("The logarithm of {field} was an offset.", field=schema.exposure)),
            (schema.trials, Message("Cases were out of {field} trials.", field=schema.trials)),
            (schema.weight, Message("Observations were weighted by {field}.", field=schema.weight)),
            (schema.panel, Message("Each site of {field} had a fixed effect.", field=schema.panel)),
        ):
            if name:
                yield sentence
        if curved := [each.name for each in sample.variables if each.is_curved]:
            yield Message("{fields} entered as a natural cubic spline.", fields=curved)
        if self.fit.kind in ("gwr", "mgwr") and (wide := [each.name for each in sample.variables if each.is_global]):
            yield Message("The effect of {fields} was held constant over space.", fields=wide)
        if settings.resist_outliers:
            source = self._cite("Beaton and Tukey 1974")
            yield Message("Outliers were downweighted by the bisquare of their residuals ({source}).", source=source)

    def _windows(self) -> Iterator[Message]:
        study, fit, settings = self.study, self.fit, self.fit.settings
        if fit.kind == "global":
            return
        distance = Message("chord distances on the ellipsoid") if on_globe(study) else Message("Euclidean distances")
        yield Message(
            "Weights followed {kernel} of {distance}, with {kind}.",
            kernel=KERNELS[settings.kernel],
            distance=Message("the distances in a table") if study.sample.pairs else distance,
            kind=Message("an adaptive bandwidth") if settings.adaptive else Message("a fixed bandwidth"),
        )
        if settings.neighbor_limit:
            yield Message("Only the nearest {count:,} observations counted.", count=settings.neighbor_limit)
        if settings.time_scale is not None:
            yield Message("Distance combined space and time ({source}).", source=self._cite("Huang et al. 2010"))
            yield from time_sentences(study, fit)
        if isinstance(fit, Fit) and fit.is_multiscale:
            listed = [
                Message("{first} {second}", first=term_names(fit)[j], second=bandwidth_text(fit, fit.bandwidths[j]))
                for j in fit.frame.terms.local
            ]
            yield Message("The bandwidths, in {unit}, were: {listed}.", unit=study.unit, listed=listed)
        else:
            yield Message("The bandwidth was {value} {unit}.", value=number(fit.bandwidth, 6), unit=study.unit)
        if fit.range:
            yield Message("The choice minimized {criterion}.", criterion=self._criterion())
        if isinstance(fit, Fit) and fit.is_multiscale and fit.range and settings.criterion != "cv":
            yield Message("Intervals came from Akaike weights ({source}).", source=self._cite("Li et al. 2020"))
        if isinstance(fit, Fit) and fit.ridge:
            yield Message(
                "A ridge worth {ridge:.3g} observations, chosen by leave-one-out error, drew the local slopes toward "
                "the global ones.",
                ridge=fit.ridge,
            )

    def _criterion(self) -> Message | str:
        criterion = self.fit.settings.criterion
        if criterion == "cv" or (self.learning and not self.learning.is_blend):
            return Message("the cross-validation error")
        return f"AICc ({self._cite('Hurvich et al. 1998')})" if criterion == "aicc" else criterion.upper()

    def _tests(self) -> Iterator[Message]:
        fit, percent = self.fit, 100 * self.inference.alpha
        if not isinstance(fit, Fit):
            yield Message("Accuracy was measured on groups of observations that each model had not seen.")
            return
        if fit.settings.errors == "robust":
            yield Message(
                "Standard errors allowed for unequal variance ({unequal}) and for spatial correlation ({correlated}).",
                unequal=self._cite("White 1980"),
                correlated=self._cite("Clifford et al. 1989"),
            )
        else:
            yield Message("Standard errors assumed independent noise with the model's variance.")
        if fit.local_bandwidths and self.inference.significance == "map-wide":
            yield Message(
                "Significance was judged at {percent:g}% for each map as a whole, against the least p-value on "
                "simulated maps of noise ({source}).",
                percent=percent,
                source=self._cite("Westfall and Young 1993"),
            )
        elif fit.local_bandwidths and self.inference.significance == "da-silva-fotheringham":
            yield Message(
                "Significance was judged at {percent:g}%, corrected for dependent tests ({source}).",
                percent=percent,
                source=self._cite("da Silva and Fotheringham 2016"),
            )
        else:
            yield Message("Significance was judged at {percent:g}% for each test by itself.", percent=percent)
        if len(fit.frame.terms.local) > 1 and fit.local_bandwidths:
            yield Message(
                "Each local slope was tested for spatial variation, between windows and between regions, after "
                "allowing for a curved effect."
            )
        if not fit.frame.panel:
            yield Message(
                "Residual autocorrelation was measured by Moran's I on the 8 nearest neighbors ({source}).",
                source=self._cite("Moran 1950"),
            )
