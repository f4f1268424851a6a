"""What was fitted, and how to read a coefficient."""

from collections.abc import Iterator
from datetime import date, timedelta

from ...data.study import Study
from ...results.fit import Fit
from ...support.messages import Message


def meaning_sentences(study: Study, fit: Fit) -> Iterator[Message]:
    yield Message("The model is {family}.", family=fit.family.title)
    yield from role_sentences(study)
    if panel := fit.frame.panel:
        yield Message(
            "Each of the {count:,} sites of {field} has its own level, which is its intercept. The slopes and the "
            "share explained are about changes within a site.",
            count=len(panel),
            field=study.schema.panel,
        )
    yield _coefficient(study, fit)
    if logged := [each.name for each in study.sample.variables if each.is_logged]:
        yield Message(
            "For {fields} that unit is one of the natural logarithm, so 1% more counts as a hundredth of a unit.",
            fields=logged,
        )
    for each in study.sample.variables:
        if each.origin is not None:
            start = (date(1970, 1, 1) + timedelta(each.origin)).isoformat()
            yield Message("{field} is a date, which counts in years from {start}.", field=each.name, start=start)


def role_sentences(study: Study) -> Iterator[Message]:
    schema, dependent = study.schema, study.sample.dependent
    if schema.exposure:
        yield Message("The exposure is {field}, so rates are per unit of it.", field=schema.exposure)
    if schema.trials:
        yield Message(
            "{dependent} counts the cases out of the trials, {field}.", dependent=dependent, field=schema.trials
        )
    if schema.weight:
        yield Message("Each feature counts by its weight, {field}.", field=schema.weight)
    if study.sample.log_y:
        yield Message(
            "{field} was modeled as its logarithm. Predictions are in its own unit, and are medians, not means.",
            field=dependent,
        )


def _coefficient(study: Study, fit: Fit) -> Message:
    dependent = study.sample.dependent
    if not study.sample.variables:
        return Message(
            "SMOOTH is the smoothed mean, rate or prevalence, with its interval from SMOOTH_LO to SMOOTH_HI."
        )
    if not fit.ratio_of:
        return Message(
            "A coefficient is the change in {dependent} for one unit more of its field, with the others held still.",
            dependent=dependent,
        )
    return Message(
        "A coefficient is the logarithm of a ratio (RATIO_): the factor on {quantity} of {dependent} for one unit more "
        "of its field, with the others held still.",
        quantity=fit.ratio_of,
        dependent=dependent,
    )


def link_unit(fit: Fit) -> Message | str:
    """What the terms add up to."""
    sample, family = fit.frame.sample, fit.family
    if family.is_binary or family.takes_trials:
        return Message("log odds of {field}", field=sample.dependent)
    if sample.exposure is not None:
        return Message("log rate of {field}", field=sample.dependent)
    return f"ln {sample.dependent}" if fit.ratio_of else sample.dependent


def coefficient_unit(fit: Fit, index: int) -> Message | str:
    terms, unit = fit.frame.terms, link_unit(fit)
    if (column := terms.items[index].column) is None:
        return unit
    variable = terms.variables[column]
    if variable.levels:
        return Message("{unit}, against {level}", unit=unit, level=variable.levels[terms.references[column]])
    if variable.origin is not None:
        return Message("{unit} per year", unit=unit)
    return Message("{unit} per unit of {field}", unit=unit, field="ln " * variable.is_logged + variable.name)
