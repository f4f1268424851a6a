"""Where the plugin's files are."""

from ..core.support.version import ROOT

RESOURCES = ROOT / "resources"
ICONS = RESOURCES / "icons"
REPORT_TITLES: dict[str, str] = {}
"""By path, for the Results Viewer."""


def manual_url(tool: str) -> str:
    """The ZIP has the manual as a page, and a checkout has its source."""
    if (page := RESOURCES / "manual.html").exists():
        return f"{page.as_uri()}#gwr-{tool}"
    source = ROOT / "docs" / "reference.md"
    return source.as_uri() if source.exists() else ""
