"""The maps and the report of local statistics."""

from ....core.workflows.local_statistics import LocalStatistics, pair_name
from ...inputs.study import LayerStudy
from ...run import Run
from ...text import say, tr
from ..charts.maps import MAX_MAPS, Map, small_maps
from ..charts.shapes import Shapes
from ..colors import CORRELATIONS, Scale
from ..styles import Style
from .document import Report
from .shared import significance_note


def statistics_styles(found: LocalStatistics) -> list[Style]:
    moments, styles = found.moments, []
    for first, second in found.pairs:
        styles.append(Style(_title((first, second)), f"COR_{first}_{second}", CORRELATIONS, f"SIG_{first}_{second}"))
    for j, name in enumerate(found.names):
        styles += [
            Style(title.format(field=name), f"{prefix}_{name}", scale(values[:, j]))
            for title, prefix, scale, values in (
                (tr("Mean: {field}"), "MEAN", Scale.amount, moments.mean),
                (tr("Standard deviation: {field}"), "SD", Scale.amount, moments.deviation),
                (tr("Skewness: {field}"), "SKEW", Scale.signed, moments.skewness),
                (tr("Median: {field}"), "MEDIAN", Scale.amount, moments.median),
                (tr("Interquartile range: {field}"), "IQR", Scale.amount, moments.quartile_range),
            )
        ]
    return styles


def statistics_report(run: Run, study: LayerStudy, found: LocalStatistics) -> Report:
    report = Report(run, run.model)
    report.opening(found.findings(study))

    report.heading(tr("Each field"))
    report.table("statistics", *found.table())
    report.note(tr("A cell is the median of that statistic over the map, with its range."))
    columns = zip(found.names, found.moments.mean.T, strict=True)
    means = [
        Map(name, each, Scale.amount(each), style=tr("Mean: {field}").format(field=name)) for name, each in columns
    ]
    if not found.pairs:
        report.maps(tr("Local means"), study, means, "")
        return report
    report.chart(tr("Local means"), lambda: small_maps(Shapes.of(study, run.task.local()), means[:MAX_MAPS]))

    report.heading(tr("Each pair"))
    report.table("correlations", *found.pairs_table())
    report.note(significance_note(found.inference, found.settings))
    pairs = zip(found.pairs, found.moments.correlation.T, found.signs.T, strict=True)
    maps = [
        Map(say(pair_name(*pair)), values, CORRELATIONS, signs == 0, style=_title(pair))
        for pair, values, signs in pairs
    ]
    maps.sort(key=lambda each: each.grayed.mean())
    caption = tr("Gray is not significant. Of many pairs, those with the most significant places are shown.")
    report.maps(tr("Local correlations"), study, maps[:MAX_MAPS], caption)
    return report


def _title(pair: tuple[str, str]) -> str:
    return tr("Correlation: {pair}").format(pair=say(pair_name(*pair)))
