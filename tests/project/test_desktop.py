"""The dialog, the layer tree and the map tool, with real clicks in the real desktop."""

import json
import os
import subprocess

import pytest
from qgis.core import Qgis

from support.data import ROOT, SAMPLE


@pytest.mark.skipif(Qgis.versionInt() < 34400, reason="the desktop of 3.40 crashes at its start without a screen")
def test_from_the_dialog_to_a_click_on_the_map(tmp_path):
    variables = {"GWR_TEST_FOLDER": str(tmp_path), "GWR_TEST_SAMPLE": SAMPLE, "QT_QPA_PLATFORM": "offscreen"}
    variables["DISPLAY"] = "none"  # QGIS insists on one, even if it draws off the screen
    (settings := tmp_path / "settings.ini").write_text(
        "[core]\nNewsFeed\\httpsfeedqgisorg\\disabled=true\n[fonts]\ndownloadMissingFonts=false\n"
    )
    command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", tmp_path, "--globalsettingsfile", settings]
    command += ["--code", ROOT / "tests" / "support" / "desktop.py"]
    subprocess.run(command, env=os.environ | variables, check=True, timeout=400, capture_output=True)
    seen, model = json.loads((tmp_path / "seen.json").read_text()), "PctBach ~ PctRural + PctPov + PctBlack"
    assert "error" not in seen, seen["error"]
    assert (seen["offered"], seen["has_help"]) == ([], True)
    assert seen["tree"][1:] == [f"Coefficients, GWR: {model}", "georgia"]
    assert seen["layouts"] == [seen["report"]] == [f"Geographically weighted regression: {model}"]
    for found in (seen["fresh"], seen["reopened"]):
        assert found == {"slope": pytest.approx(seen["expected"]), "marks": 6}
    assert "The prediction, by term" in seen["text"]
    assert seen["filtered"] is None
    assert "filtered or edited" in seen["refusal"]
    assert seen["left"] == [False, False]
