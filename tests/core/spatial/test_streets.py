"""Streets as a graph, on layouts whose answers are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import dijkstra

from gwr_toolbox.core.spatial.streets import build_streets
from gwr_toolbox.core.support.task import Task


def costs(segments, points, rates=None, tolerance=0.0, crossings=False):
    starts, ends = np.array(segments, float).swapaxes(0, 1)
    rates = np.ones(len(starts)) if rates is None else np.array(rates, float)
    streets = build_streets(
        starts, ends, rates, np.array(points, float), Task(), tolerance=tolerance, crossings=crossings
    )
    return dijkstra(streets.graph, False, streets.nodes[0])[streets.nodes[1:]], streets.gaps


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
