"""Saved models keep their results, and are fitted again only where those cannot be used."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gwr_toolbox.core import GwrError, fit_global, fit_gwr, fit_learner, fit_mgwr, load_model, predict
from gwr_toolbox.core.workflows import records
from gwr_toolbox.core.workflows.recipe import Recipe
from support import data

COORDS, X, Y = data.base(80)
COUNTS, WHEN = data.counts(80, gamma=True)[2], np.arange(80.0) % 17
MODELS = {
    "global": (fit_global, Y, {}),
    "gwr": (fit_gwr, Y, {"curved_terms": [1], "resist_outliers": True, "shrinkage": "always"}),
    "counts": (fit_gwr, COUNTS, {"family": "poisson", "global_terms": [1]}),
    "panel": (fit_gwr, Y, {"panel": np.arange(80) // 4}),
    "mgwr": (fit_mgwr, Y, {"times": WHEN, "time_scales": [10, 300, 50]}),
    "learn": (fit_learner, Y, {"bandwidth": 40, "trees": 5}),
}


@pytest.fixture
def no_fitting(monkeypatch):
    return lambda: monkeypatch.setattr(Recipe, "fit", lambda *_: pytest.fail("it was fitted again"))


def predictions(model):
    found = predict(model, COORDS[:5] + 30, X[:5], **({} if model.study.sample.times is None else {"times": WHEN[:5]}))
    return np.array([found.mean, found.low, found.high])


def saved(name, path):
    model, y, options = MODELS[name]
    fit = model(COORDS, X, y, **options)
    fit.save(path)
    return fit


def rewrite(path, change):
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


@pytest.mark.parametrize("name", MODELS)
def test_it_opens_as_it_was_without_a_fit(name, tmp_path, no_fitting):
    fit = saved(name, tmp_path / "m.gwr")
    no_fitting()
    opened = load_model(tmp_path / "m.gwr")
    assert_allclose(predictions(opened), predictions(fit), rtol=1e-6)
    assert opened.core.trail == fit.core.trail
    assert data.said(opened.notes) == data.said(fit.notes)
    ours, theirs = (each.to_frame().select_dtypes("number") for each in (opened, fit))
    assert_allclose(ours, theirs, rtol=1e-4, atol=1e-9)
    opened.save(tmp_path / "again.gwr")
    assert_array_equal(load_model(tmp_path / "again.gwr").core.left_out, fit.core.left_out)


@pytest.mark.parametrize("name", MODELS)
def test_the_stored_results_of_version_2_still_open(name, no_fitting):
    """If this fails after a change to a stored class, migrate its records or raise `LAYOUT`."""
    no_fitting()
    folder = data.ROOT / "tests" / "fixtures"
    expected = json.loads((folder / "version-2-results.json").read_text())[name]
    assert_allclose(predictions(load_model(folder / f"version-2-results-{name}.gwr")), expected, rtol=1e-4)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("reason", ["layout", "order", "size"])
def test_results_that_cannot_be_used_are_fitted_again(name, reason, tmp_path, monkeypatch):
    if reason == "size":
        monkeypatch.setattr(records, "MOST_BYTES", -1e9)
    fit = saved(name, path := tmp_path / "m.gwr")

    def change(header, arrays):
        if reason == "size":
            assert header["results"] is None
        elif reason == "layout":
            header["results"]["layout"] += 1
        else:
            arrays[f"result{header['results']['order'][1]}"] = np.arange(80)

    rewrite(path, change)
    assert_allclose(predictions(load_model(path)), predictions(fit), rtol=1e-3)


def test_a_file_can_name_no_other_class(tmp_path):
    saved("global", path := tmp_path / "m.gwr")
    rewrite(path, lambda header, _: header["results"].update(fit=["Task", {}]))
    with pytest.raises(GwrError, match="damaged"):
        load_model(path)
