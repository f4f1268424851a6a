"""The report of a GWR or a multiscale GWR."""

from collections.abc import Iterable, Iterator

import numpy as np

from ....core.results.fit import Fit
from ....core.support.messages import Message
from ....core.support.numerals import aligned, number, p_value
from ....core.workflows.analysis.bandwidths import bandwidth_text, interval_text
from ....core.workflows.analysis.local import LocalAnalysis
from ....core.workflows.columns import MAX_LOG_RATIO
from ...inputs.study import MappedStudy
from ...parameters import outputs
from ...parameters.windows import CRITERION
from ...run import Run
from ...text import say, tr
from ..charts.maps import Map
from ..charts.scales import search_curve, term_scales
from ..coefficients import Shown
from ..colors import Scale
from ..names import formula
from .document import Report, Row
from .shared import curve_chart, data_charts, diagnostic_rows, residual_histogram, significance_note, term_labels

LOGGED_SCORES = 40


def local_report(run: Run, study: MappedStudy, analysis: LocalAnalysis) -> Report:
    add_model(report := start_report(run, study, analysis), study, analysis)
    return report


def start_report(run: Run, study: MappedStudy, analysis: LocalAnalysis, lead: Iterable[Message] = ()) -> Report:
    report = Report(run, formula(study.sample))
    _log_trail(run, study, analysis.fit)
    report.opening([*lead, *analysis.findings(study)])
    return report


def add_model(report: Report, study: MappedStudy, analysis: LocalAnalysis) -> None:
    fit = analysis.fit
    report.heading(tr("Global and local coefficients"))
    leads = {
        "standardized": tr("The same in standard deviations of each field, and of a continuous dependent one:"),
        "global_terms": tr("The terms that have one coefficient in this model:"),
    }
    for name, table in analysis.tables().items():
        if name in leads:
            report.note(leads[name])
        report.table(name, *table)
    report.note(significance_note(analysis.inference, fit.settings))
    _coefficient_maps(report, study, analysis)
    _ratio_table(report, analysis)

    report.heading(tr("Diagnostics"))
    rows = [*diagnostic_rows(fit, [fit.summary, fit.global_summary]), *_local_rows(analysis)]
    report.table("diagnostics", [tr("Figure"), tr("Local"), tr("Global"), ""], rows, explained=True)
    _inference_table(report, study, analysis)

    report.heading(tr("Charts"))
    _bandwidth_chart(report, study, analysis)
    curve_chart(report, fit)
    residual_histogram(report, fit)
    data_charts(report, study)


def _coefficient_maps(report: Report, study: MappedStudy, analysis: LocalAnalysis) -> None:
    fit = analysis.fit
    if smoothed := analysis.smoothed:
        titles = tr("Smoothed value"), tr("Lower end"), tr("Upper end")
        scale = Scale.amount(np.concatenate([column.values for column in smoothed]))
        maps = [Map(title, column.values, scale, style=title) for title, column in zip(titles, smoothed, strict=True)]
        caption = tr("The interval is for each place by itself, and does not allow for the blur of smoothing.")
        report.maps(titles[0], study, maps, caption)
        return
    maps = [
        Map(each.name, fit.coefficients[:, each.term], each.scale(), each.grayed, each.unit, style=each.style)
        for each in (Shown(analysis, j, report.run[outputs.GRAY_OUT]) for j in fit.frame.terms.local.tolist())
    ]
    caption = (
        tr("Gray is not significant (n.s.).") if report.run[outputs.GRAY_OUT] else tr("Significance is not shown.")
    )
    caption += " " + tr("A coefficient that varies by less than its error has one color.")
    report.maps(tr("Local coefficients"), study, maps, caption)


def _ratio_table(report: Report, analysis: LocalAnalysis) -> None:
    fit = analysis.fit
    terms = fit.frame.terms.local[1:].tolist()
    if not fit.ratio_of or not terms:
        return
    rows = []
    for j in terms:
        known = fit.coefficients[np.isfinite(fit.coefficients[:, j]), j]
        logs = [fit.global_coefficients[j], *(np.percentile(known, [0, 50, 100]) if len(known) else [np.nan] * 3)]
        rows.append([term_labels(fit)[j], *aligned(np.exp(np.clip(logs, -MAX_LOG_RATIO, MAX_LOG_RATIO)), 4)])
    report.table("ratios", [tr("Ratio"), tr("Global"), tr("Minimum"), tr("Median"), tr("Maximum")], rows)
    report.note(
        tr("The fields LOW_ and HIGH_ give each ratio's interval, which leaves out 1 exactly where it is significant.")
    )


def _criterion(fit: Fit) -> str:
    return say(CRITERION.options[fit.settings.criterion])


def _log_trail(run: Run, study: MappedStudy, fit: Fit) -> None:
    if not fit.trail:
        return
    run.feedback.pushInfo(
        tr("Bandwidths tried ({unit}), with their {criterion}; ≈ is approximate:").format(
            unit=say(study.unit), criterion=_criterion(fit)
        )
    )
    for index, score in enumerate(fit.trail):
        if score.bandwidth == fit.bandwidth or not index % (len(fit.trail) // LOGGED_SCORES + 1):
            value = getattr(score, fit.settings.criterion)
            run.feedback.pushInfo(f"  {number(score.bandwidth, 6)}: {'' if score.exact else '≈ '}{value:.8g}")


def _local_rows(analysis: LocalAnalysis) -> Iterator[Row]:
    fit, moran, windows = analysis.fit, analysis.moran, analysis.windows
    if not fit.family.identity_link:
        gain = number(1 - fit.summary.deviance / fit.global_summary.deviance)
        yield [
            tr("Deviance explained, local against global"),
            gain,
            "",
            tr("The share of the global model's misfit that the local one removes."),
        ]
    if moran.is_known:
        yield [
            tr("Moran's I of the residuals"),
            number(moran.value, 3),
            "",
            tr("Near zero, no spatial pattern is left."),
        ]
        meaning = tr("Small, with a positive I, if the residuals cluster; see the field LISA.")
        yield [tr("p-value of Moran's I"), p_value(moran.p), "", meaning]
    yield [
        tr("Median neighbors"),
        number(float(np.median(windows.neighbors))),
        "",
        tr("Features within a typical window."),
    ]
    if len(known := windows.condition[np.isfinite(windows.condition)]):
        yield [
            tr("Largest condition number"),
            number(known.max(), 3),
            "",
            tr("Large where fields are alike, or merely far from zero. The VIFs tell which."),
        ]


def _inference_table(report: Report, study: MappedStudy, analysis: LocalAnalysis) -> None:
    fit, found, local = analysis.fit, analysis.significance, analysis.fit.frame.terms.local.tolist()
    vifs = np.where(np.isnan(analysis.windows.vif), -np.inf, analysis.windows.vif).max(0)
    columns: dict[str, dict[int, str]] = {}
    if fit.is_multiscale:
        columns[tr("Bandwidth ({unit})").format(unit=say(study.unit))] = {
            j: say(bandwidth_text(fit, fit.bandwidths[j])) for j in local
        }
        columns[tr("95% interval")] = {j: say(interval_text(each)) for j, each in analysis.intervals.items()}
        columns[tr("Time scale")] = {
            j: number(each or 0) for j, each in zip(local, fit.settings.time_scales, strict=False)
        }
        columns[tr("Effective parameters")] = dict(enumerate(map(number, fit.term_traces)))
    tested = [j for j in range(len(fit.names)) if fit.is_tested(j)]
    for title, critical in (
        (tr("Critical t"), found.critical),
        (tr("Critical t (da Silva-Fotheringham)"), found.conventional),
    ):
        columns[title] = {j: f"{critical[j]:.3f}" for j in tested}
    columns[tr("Largest local VIF")] = {j: number(vif, 3) for j, vif in zip(local[1:], vifs, strict=True)}
    columns[tr("p-value of variation")] = {j: p_value(p) for j, p in analysis.constancy.p_values.items()}
    if analysis.shuffled is not None:
        columns[tr("The same, by shuffling")] = dict(zip(local, map(p_value, analysis.shuffled), strict=True))
    note = tr(
        "A coefficient is significant where its P_ field is below alpha; at a typical feature, that is where its |t| "
        "exceeds the critical t. A small p-value of variation says that it is not the same everywhere."
    )
    names = [name if j in local else tr("{name} (global)").format(name=name) for j, name in enumerate(term_labels(fit))]
    columns = {title: cells for title, cells in columns.items() if cells}
    report.table(
        "terms",
        [tr("Term"), *columns],
        [[name, *(cells.get(j, "") for cells in columns.values())] for j, name in enumerate(names)],
    )
    report.note(note)


def _bandwidth_chart(report: Report, study: MappedStudy, analysis: LocalAnalysis) -> None:
    fit, unit = analysis.fit, say(study.unit)
    if fit.is_multiscale:
        local, widest = fit.frame.terms.local, fit.frame.windows.neighborhood.widest(fit.settings.adaptive)
        names, bandwidths = [term_labels(fit)[j] for j in local], [fit.bandwidths[j] for j in local]
        intervals = [analysis.intervals.get(j, (fit.bandwidths[j],) * 2) for j in local]
        caption = tr("A short bar is a relationship that changes over short distances; a long one is nearly global.")
        caption += " " + tr("The line is its 95% interval.") * bool(analysis.intervals)
        report.chart(
            tr("The scale of each term"), lambda: term_scales(names, bandwidths, intervals, widest, unit), caption
        )
    elif fit.trail:
        criterion = fit.settings.criterion
        points = [(score.bandwidth, getattr(score, criterion), score.exact) for score in fit.trail]
        overall = getattr(fit.global_summary, criterion)
        report.chart(
            tr("Bandwidth search"),
            lambda: search_curve(
                points, fit.bandwidth, unit=unit, criterion=_criterion(fit), overall=overall, interval=analysis.interval
            ),
            tr("Lower is better. Approximate scores only guide the search."),
        )
