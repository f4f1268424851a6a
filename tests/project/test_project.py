"""What is shipped: the ZIP, the wheel, the docs and the catalogs."""

import ast
import configparser
import enum
import json
import os
import re
import runpy
import shutil
import string
import subprocess
import sys
import zipfile

import pytest
import qgis.core
from babel.messages.pofile import read_po
from qgis.core import QgsApplication
from qgis.PyQt import QtCore

import gwr_toolbox
from support.data import ROOT, SAMPLE

SOURCES = [path for folder in ("algorithms", "core", "gwr_plugin") for path in (ROOT / folder).rglob("*.py")]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
JOB = ["run", "gwr:gwr", f"--INPUT={SAMPLE}", "--DEPENDENT=PctBach", "--EXPLANATORY=PctRural;PctPov;PctBlack"]


def shell(*command, cwd=ROOT, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | {k: str(v) for k, v in variables.items()}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def elsewhere(folder):
    """Variables for a process that cannot see the checkout, with a new QGIS profile."""
    paths = [path for path in os.environ["PYTHONPATH"].split(os.pathsep) if not os.path.exists(f"{path}/gwr_toolbox")]
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "QGIS_PLUGINPATH": "",
        "QGIS_CUSTOM_CONFIG_PATH": folder,
        "cwd": folder,
    }


def main_job(folder, **variables):
    shell("qgis_process", "plugins", "enable", "gwr_toolbox", **variables)
    results = json.loads(shell("qgis_process", "--json", *JOB, f"--OUTPUT={folder}/out.gpkg", **variables))["results"]
    assert results["BANDWIDTH"] == 92
    assert results["REPORT"] == f"{folder}/out_report.html"


def test_the_zip_follows_the_repositorys_rules_and_installs(tmp_path):
    path = shell("./dev", "zip", GWR_ENV=sys.prefix, GWR_BUILD=tmp_path).strip()
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        archive.extractall(tmp_path / "profiles" / "default" / "python" / "plugins")
        manual = archive.read("gwr_toolbox/resources/manual.html").decode()
    assert {"gwr-gwr", *re.findall(r'href="#([^"]*)"', manual)} <= set(re.findall(r' id="([^"]*)"', manual))
    assert {"gwr_toolbox/LICENSE", "gwr_toolbox/metadata.txt", "gwr_toolbox/i18n/gwr_es.qm"} <= set(names)
    assert not [
        name
        for name in names
        if not name.startswith("gwr_toolbox/") or re.search(r"/\.|__pycache__|tests|\.(so|pyc)$", name)
    ]
    assert os.path.getsize(path) < 25e6
    shell(sys.executable, "-m", "bandit", "-q", "-r", tmp_path / "profiles")
    main_job(tmp_path, **elsewhere(tmp_path))


def test_a_wheel_from_a_git_url_runs_the_main_job(tmp_path):
    copy, site = tmp_path / "checkout", tmp_path / "site"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    shell(
        "bash", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test commit -qm copy", cwd=copy
    )
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-index", "--no-build-isolation"]
    shell(*pip, "wheel", *offline, f"git+{copy.as_uri()}", cwd=tmp_path)
    shell(*pip, "install", *offline, "--target", site, *tmp_path.glob("*.whl"))
    assert all((site / "gwr_toolbox" / path.relative_to(ROOT)).exists() for path in SOURCES)
    main_job(tmp_path, **elsewhere(tmp_path) | {"QGIS_PLUGINPATH": site})


def test_the_versions_agree():
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt")
    version = metadata["general"]["version"]
    assert f'version = "{version}"' in (ROOT / "pyproject.toml").read_text()
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text()


def test_loading_the_plugin_imports_nothing_heavy_and_core_needs_no_qgis():
    loaded = "import sys; print(*{name.split('.')[0] for name in sys.modules})"
    start = "import gwr_toolbox, qgis.core; app = qgis.core.QgsApplication([], False)"
    start += "; gwr_toolbox.classFactory(None).initGui()"
    assert not {"scipy", "matplotlib", "sklearn"} & set(
        shell(sys.executable, "-c", f"{start}; {loaded}; import os; sys.stdout.flush(); os._exit(0)").split()
    )
    core = "from gwr_toolbox.core import fit_gwr; from gwr_toolbox.core.workflows import storage"
    assert not {"qgis", "PyQt5", "matplotlib", "sklearn"} & set(
        shell(sys.executable, "-c", f"{core}; {loaded}").split()
    )


LAYERS = [
    "core.support",
    "core.spatial",
    "core.families",
    "core.data",
    "core.solvers",
    "core.bandwidth",
    "core.results",
]
LAYERS += ["core.models", "core.workflows", "core.api", "core.__init__", "algorithms", "gwr_plugin"]
LAYERS_OF_TOOLS = ["algorithms.parameters", "algorithms.inputs", "algorithms.outputs"]


@pytest.mark.parametrize("layers", [LAYERS, LAYERS_OF_TOOLS])
def test_imports_run_only_downward(layers):
    def level(module):
        return next((index for index, layer in enumerate(layers) if f"{module}.".startswith(f"{layer}.")), None)

    for path in SOURCES:
        parts = path.relative_to(ROOT).with_suffix("").parts
        own = level(".".join(parts))
        assert own is not None or layers is LAYERS_OF_TOOLS, path
        for node in ast.walk(ast.parse(path.read_text())) if own is not None else ():
            if isinstance(node, ast.ImportFrom) and node.level:
                target = ".".join([*parts[: -node.level], *filter(None, [node.module])])
                assert (level(target) or 0) <= own, f"{path} imports {target}"


def test_the_architecture_page_names_files_that_exist():
    names = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs" / "architecture.md").read_text())
    paths = [
        path.as_posix() + "/" * path.is_dir()
        for folder in ROOT.iterdir()
        if folder.name.isidentifier()
        for path in (folder, *folder.rglob("*"))
    ]
    assert len(names) > 30
    assert not [name for name in names if not any(path.endswith(f"/{name}") for path in paths)]


def test_reloading_leaves_nothing_behind(plugin):
    registry = QgsApplication.processingRegistry()
    plugin.unload()
    for _ in range(20):
        again = gwr_toolbox.classFactory(None)
        again.initGui()
        assert registry.algorithmById("gwr:gwr")
        again.unload()
    assert registry.providerById("gwr") is None
    plugin.initGui()


def test_the_source_is_ready_for_qt6():
    """Qt 6 cannot be installed beside QGIS 3, but what breaks there can be looked for."""
    owners = vars(qgis.core) | vars(QtCore)
    for path in SOURCES:
        text = path.read_text()
        assert not re.search(r"PyQt[56]|QVariant\.|\.exec_\(|QRegExp", text), path
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id[0] == "Q":
                member = getattr(owners.get(node.value.id), node.attr, None)
                unscoped = isinstance(member, enum.Enum) or (isinstance(member, int) and type(member) is not int)
                assert not unscoped, f"{path}: {ast.unparse(node)}"


def test_the_reference_is_current(qgis_app):
    assert runpy.run_path(str(ROOT / "docs" / "reference.py"))["page"]() == (ROOT / "docs" / "reference.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_commands_run_and_their_links_lead_somewhere(page, tmp_path):
    """Blocks marked `bash` and `python` run, in a folder that has the plugin's resources."""
    text = page.read_text()
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists()
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    blocks = re.findall(r"```(bash|python)\n(.*?)```", text, re.DOTALL)
    if any(language == "bash" for language, _ in blocks):
        shell("qgis_process", "plugins", "enable", "gwr_toolbox", QGIS_CUSTOM_CONFIG_PATH=tmp_path)
    for language, code in blocks:
        shell(
            *(["bash", "-e"] if language == "bash" else [sys.executable]),
            "-c",
            code,
            cwd=tmp_path,
            QGIS_CUSTOM_CONFIG_PATH=tmp_path,
        )


def test_the_demo_says_where_its_map_and_report_are(tmp_path):
    printed = shell("./dev", "demo", GWR_ENV=sys.prefix, GWR_BUILD=tmp_path)
    assert "bandwidth of 93 neighbors" in printed
    assert all(
        f"{tmp_path / name}\n" in printed and (tmp_path / name).exists() for name in ("georgia.gpkg", "georgia.html")
    )


def test_the_spanish_catalog_is_complete_compiled_and_keeps_its_placeholders(qgis_app):
    from gwr_toolbox.algorithms.text import tr

    def placeholders(text):
        return {(name, form) for _, name, form, _ in string.Formatter().parse(text) if name and "|" not in form}

    calls = [node for path in SOURCES for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)]
    texts = {call.args[0].value for call in calls if getattr(call.func, "id", "") in ("tr", "Message")}
    with (ROOT / "i18n" / "gwr_es.po").open("rb") as file:
        catalog = {message.id: message.string for message in read_po(file) if message.id}
    assert catalog.keys() == texts
    translator = QtCore.QTranslator()
    assert translator.load(str(ROOT / "i18n" / "gwr_es.qm"))
    QtCore.QCoreApplication.installTranslator(translator)
    try:
        for text, spanish in catalog.items():
            assert tr(text) == spanish
            assert placeholders(text) == placeholders(spanish)
    finally:
        QtCore.QCoreApplication.removeTranslator(translator)


def test_qgis_in_spanish_gets_a_spanish_report(tmp_path):
    variables = {"QGIS_CUSTOM_CONFIG_PATH": tmp_path, "LANG": "es_ES.UTF-8", "LC_ALL": "es_ES.UTF-8", "LANGUAGE": "es"}
    main_job(tmp_path, **variables)
    assert '<html lang="es">' in (tmp_path / "out_report.html").read_text()
