"""Packages that only some calls need."""

from importlib import import_module
from typing import Any

from ..support.messages import GwrError, Message


def needing(package: str) -> Any:
    try:
        return import_module(package)
    except ImportError:
        raise GwrError(Message("This needs the package {package}: pip install {package}", package=package)) from None
