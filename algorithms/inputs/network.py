"""A line layer as segments, each with its cost per meter."""

import numpy as np
from qgis.core import QgsCurve

from ...core.spatial.directions import directions_of
from ...core.spatial.streets import MINUTES_PER_METER, Segments
from ...core.support.arrays import Floats
from ...core.support.messages import GwrError, Message, refuse
from ...core.support.task import Task
from ..parameters import data, network
from ..run import Run
from .headers import field_problems, find_field
from .locations import Locator, vertices
from .numbers import Numbers
from .values import Field, label

MAX_SEGMENTS = 20_000_000


def read_segments(run: Run, locator: Locator, task: Task) -> Segments:
    source, speed_field, way_field = run.source(network.NETWORK), run[network.SPEED_FIELD], run[network.DIRECTION_FIELD]
    refuse(field_problems(source, filter(None, [speed_field, way_field])))
    index, way_index = (source.fields.indexOf(find_field(source, name) or "") for name in (speed_field, way_field))
    lines, ids, speeds, ways, total = [], [], [], [], 0
    for feature in source.features(task):
        for part in feature.geometry().constParts():
            if isinstance(part, QgsCurve) and (line := part.curveToLine()):
                lines.append(vertices(line))
                ids.append(feature.id())
                speeds.append(feature[index] if speed_field else 1.0)
                ways.append(label(feature[way_index]) if way_field else "")
                total += len(lines[-1]) - 1
        if total > MAX_SEGMENTS:
            raise GwrError(
                Message("The network has more than {limit:,} segments. Clip or simplify it.", limit=MAX_SEGMENTS)
            )
    owners = np.repeat(np.arange(len(lines)), [len(each) for each in lines])
    xy = np.vstack([np.zeros((0, 2)), *lines])
    refuse(Locator(source.crs, locator.context).problems(xy, np.array(ids)[owners]))
    coords = locator.coords(xy, source.crs)
    rates = (
        _rates(run, Field(speed_field, speeds, np.array(ids)))[owners[1:]] if speed_field else np.ones(len(owners[1:]))
    )
    kept = (np.diff(owners) == 0) & (np.abs(np.diff(coords, axis=0)).sum(1) > 0) & np.isfinite(rates)
    if not kept.any():
        raise GwrError(Message("{layer} has no lines that can be traveled.", layer=source.name))
    directions = directions_of(way_field, ways, label(run[network.VALUE_FORWARD]), label(run[network.VALUE_BACKWARD]))
    if way_field:
        forward, backward = (int((directions == way).sum()) for way in (1, -1))
        run.inform(
            Message(
                "Of {count:,} lines, {forward:,} go only as they were drawn, and {backward:,} only against that.",
                count=len(ways),
                forward=forward,
                backward=backward,
            )
        )
    return Segments(coords[:-1][kept], coords[1:][kept], rates[kept], directions[owners[1:]][kept])


def _rates(run: Run, field: Field) -> Floats:
    """Minutes per meter; NaN on a closed line."""
    numbers = Numbers([field], run[data.DECIMAL_MARK])
    speeds, default = numbers(field), run[network.DEFAULT_SPEED]
    run.inform(*numbers.notes)
    if (speeds < 0).any():
        raise GwrError(
            Message(
                "{field} is negative in feature {id}. Correct it or set it to NULL.",
                field=field.name,
                id=int(field.ids[np.argmax(speeds < 0)]),
            )
        )
    if missing := int(np.isnan(speeds).sum()):
        run.warn(
            Message(
                "{count:,} {count:line has|lines have} no {field}, so the default of {speed:g} km/h is taken.",
                count=missing,
                field=field.name,
                speed=default,
            )
        )
    speeds = np.nan_to_num(speeds, nan=default)
    if closed := int((speeds == 0).sum()):
        run.warn(Message("{count:,} {count:line is|lines are} closed, with a speed of zero.", count=closed))
    return MINUTES_PER_METER / np.where(speeds > 0, speeds, np.nan)
