"""The peers, each on both cores and in its fastest set-up. Start-up and compilation are not timed."""

import importlib.util
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

from .data import save_csv
from .measure import timed

CORES = os.cpu_count()


def fastgwr(coords, X, y, *, multiscale=False, patience=None):
    """Seconds by its own clock, and its AICc; `patience` and None if it takes longer than that."""
    script = Path(importlib.util.find_spec("fastgwr").origin).with_name("fastgwr_mpi.py")
    variables = {"OPENBLAS_NUM_THREADS": "1", "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    variables["OMPI_MCA_btl"] = "^tcp"  # shared memory only
    with tempfile.TemporaryDirectory() as folder:
        save_csv(f"{folder}/in.csv", coords, X, y)
        command = [
            "mpiexec",
            "-np",
            str(CORES),
            sys.executable,
            script,
            "-data",
            "in.csv",
            "-a",
            "-c",
            *["-mgwr"] * multiscale,
        ]
        process = subprocess.Popen(command, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
        try:
            printed, _ = process.communicate(timeout=patience)
        except subprocess.TimeoutExpired:
            process.terminate()
            process.communicate()
            return patience, None
    return float(re.search(r"Elapsed: (\S+)", printed)[1]), float(re.findall(r"AICc: (\S+)", printed)[-1])


def mgwr(coords, X, y, family="gaussian", *, patience=0):
    """Seconds and AICc; `patience` and None if it takes longer than that."""
    from mgwr.gwr import GWR
    from mgwr.sel_bw import Sel_BW
    from spglm import family as families

    options = {"family": getattr(families, family.title())(), "n_jobs": CORES}

    def fit(rows):
        given = coords[rows], y[rows, None], X[rows]
        results = GWR(*given, Sel_BW(*given, **options).search(), **options).fit()
        return results.bse, results.aicc

    with warnings.catch_warnings(action="ignore"):
        fit(slice(200))  # starts its workers, and lets numba compile
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, patience)
        try:
            seconds, (_, aicc) = timed(fit, slice(None))
        except KeyboardInterrupt:
            if not patience or signal.getitimer(signal.ITIMER_REAL)[0]:  # a real Ctrl-C
                raise
            return patience, None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds, aicc


def pygwmodel(coords, X, y, *, times=None, multiscale=False, patience=None):
    """Like `fastgwr`. It cannot search the time scale, so `times` are in the unit of the coordinates."""
    with multiprocessing.get_context("spawn").Pool(1) as process:  # leaving it ends the process
        process.apply(_pygwmodel, (coords[:100], X[:100], y[:100], None, False))
        try:
            return process.apply_async(_pygwmodel, (coords, X, y, times, multiscale)).get(patience)
        except multiprocessing.TimeoutError:
            return patience, None


def _pygwmodel(coords, X, y, times, multiscale):
    import geopandas
    from pygwmodel import GTWR, BandwidthWeight, CRSDistance, GWRBasic, GWRMultiscale
    from pygwmodel.parallel import ParallelType

    names = [f"x{j + 1}" for j in range(X.shape[1])]
    fields = dict(zip(names, X.T, strict=True)) | {"y": y, "t": times}
    given = geopandas.GeoDataFrame(fields, geometry=geopandas.points_from_xy(*coords.T)), "y", names
    kernel = BandwidthWeight.Kernel.Bisquare if times is None else BandwidthWeight.Kernel.Gaussian
    weights = [BandwidthWeight(100.0, True, kernel) for _ in range(len(names) + 1)]
    if multiscale:
        by_aicc = [GWRMultiscale.BandwidthSelectionCriterionType.AIC] * len(weights)
        centered = [False] + [True] * len(names)
        model = GWRMultiscale(*given, weights, bandwidth_selection_approach=by_aicc, preditor_centered=centered)
    else:
        model = GWRBasic(*given, weights[0], CRSDistance()) if times is None else GTWR(*given, "t", weights[0])
    model.enable_parallel(ParallelType.OpenMP, threads=CORES)
    seconds, _ = timed(model.fit, *[] if multiscale else [model.BandwidthSelectionCriterionType.AIC])
    return seconds, model.diagnostic["AICc"]


def gwlearn(train, test, bandwidth, *, binary=False, seed=0):
    """Seconds, each training row's own prediction, and those at the test rows."""
    import geopandas
    import pandas
    from gwlearn import ensemble

    def frames(coords, X):
        return {"X": pandas.DataFrame(X).add_prefix("x"), "geometry": geopandas.GeoSeries.from_xy(*coords.T)}

    def fit(rows):
        kind = ensemble.GWRandomForestClassifier if binary else ensemble.GWRandomForestRegressor
        extra = {"min_proportion": 0} if binary else {}
        model = kind(
            bandwidth=bandwidth,
            n_jobs=CORES,
            keep_models=True,
            fit_global_model=False,
            coplanar="jitter",
            random_state=seed,
            **extra,
        )
        model.fit(
            y=pandas.Series(train[2][rows] > 0 if binary else train[2][rows]), **frames(train[0][rows], train[1][rows])
        )
        if binary:
            return model.proba_[True], model.predict_proba(**frames(*test[:2]))[True]
        return model.pred_, model.predict(**frames(*test[:2]))

    os.environ["PYTHONWARNINGS"] = "ignore"  # for its workers
    seconds, found = timed(fit, slice(None))
    return seconds, *(np.asarray(values, float) for values in found)


def gwss(coords, X, neighbors):
    """Seconds for pygwmodel's local averages with quantiles and its correlations, and its fields under our names."""
    import geopandas
    import pygwmodel
    from pygwmodel.parallel import ParallelType

    names = [f"x{j + 1}" for j in range(X.shape[1])]
    rows = geopandas.GeoDataFrame(dict(zip(names, X.T, strict=True)), geometry=geopandas.points_from_xy(*coords.T))
    weight = pygwmodel.BandwidthWeight(float(neighbors), True, pygwmodel.BandwidthWeight.Kernel.Bisquare)
    average, correlation = (
        kind(rows, names, weight).enable_parallel(ParallelType.OpenMP, threads=CORES)
        for kind in (pygwmodel.GWAverage, pygwmodel.GWCorrelation)
    )
    seconds = timed(average.run, True)[0] + timed(correlation.run)[0]
    theirs = {"Mean": "MEAN", "SDev": "SD", "Skew": "SKEW", "Median": "MEDIAN", "Corr": "COR"}
    found = {}
    for column, values in [*average.result_layer.items(), *correlation.result_layer.items()]:
        fields, _, statistic = column.rpartition("_")
        if statistic in theirs:
            found[f"{theirs[statistic]}_{fields.replace('.', '_')}"] = values.to_numpy()
    return seconds, found
