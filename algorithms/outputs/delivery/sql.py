"""SQL with users' names and text in it. Neither GDAL nor QGIS's connections can bind values."""

from string import Formatter
from typing import Any


class _Quoter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "name":
            parts = [value] if isinstance(value, str) else filter(None, value)
            return ".".join('"' + part.replace('"', '""') + '"' for part in parts)
        return "'" + value.replace("'", "''") + "'"


def sql(template: str, *values: str | tuple[str, ...]) -> str:
    """`{}` takes a text, and `{:name}` a table's name or its schema and name."""
    return _Quoter().format(template, *values)
