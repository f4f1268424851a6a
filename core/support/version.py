"""The plugin's version. Like its packages' `__init__` files, this loads on Python 3.9 without NumPy."""

from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).parents[2]


def version() -> str:
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
