"""Streets as a graph, on layouts whose answers are known."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import dijkstra

from gwr_toolbox.core.spatial.streets import Segments, build_streets
from gwr_toolbox.core.support.task import Task


def costs(segments, points, rates=None, tolerance=0.0, crossings=False, directions=0):
    starts, ends = np.array(segments, float).swapaxes(0, 1)
    rates = np.ones(len(starts)) if rates is None else np.array(rates, float)
    streets = build_streets(
        Segments(starts, ends, rates, np.broadcast_to(directions, len(starts))),
        np.array(points, float),
        Task(),
        tolerance=tolerance,
        crossings=crossings,
    )
    return dijkstra(streets.graph, True, streets.nodes[0])[streets.nodes[1:]], streets.gaps


def test_places_snap_to_the_nearest_point_of_a_line_and_pay_its_rate():
    found, gaps = costs([[(0, 0), (10, 0)], [(10, 0), (10, 10)]], [(2, 3), (7, -1), (14, 6), (10, 15)], rates=[1, 2])
    assert_allclose(found, [5, 20, 28])
    assert_allclose(gaps, [3, 1, 4, 5])


@pytest.mark.parametrize(("crossings", "expected"), [(False, np.inf), (True, 10)])
def test_lines_that_cross_meet_only_if_asked(crossings, expected):
    assert costs([[(0, 5), (10, 5)], [(5, 0), (5, 10)]], [(0, 5), (5, 10)], crossings=crossings)[0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(("tolerance", "expected"), [(0.4, np.inf), (0.6, 19.5)])
def test_a_tolerance_closes_gaps(tolerance, expected):
    assert costs([[(0, 0), (10, 0)], [(10.5, 0), (20, 0)]], [(0, 0), (20, 0)], tolerance=tolerance)[0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(("direction", "expected"), [(0, [4, 2, 0]), (1, [4, 38, 0]), (-1, [36, 2, 0])])
def test_a_one_way_street_leads_around_the_block(direction, expected):
    corners = [(0, 0), (10, 0), (10, 10), (0, 10), (0, 0)]
    places = [(3, 0), (7, 0), (1, 0), (3, -1)]
    assert_allclose(costs(list(pairwise(corners)), places, directions=[direction, 0, 0, 0])[0], expected, atol=1e-9)
