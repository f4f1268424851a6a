"""Where the plugin's files are, and its version."""

from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).parent.parent
RESOURCES = ROOT / "resources"
ICONS = RESOURCES / "icons"


def version() -> str:
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
