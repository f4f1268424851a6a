"""Prints docs/reference.md from the tools themselves. A test checks that the page is current."""

from qgis.core import Qgis, QgsApplication

from gwr_toolbox.gwr_plugin.provider import tools

HEADER = """# Tool reference

`./dev reference` writes this page from the code. Choices are given to `qgis_process` by number, and
several fields as `"a;b"`. Advanced parameters are in *italics*. [Results](results.md) explains the
output fields.
"""


def kind(parameter):
    if parameter.type() == "enum":
        return "; ".join(f"{index} {option}" for index, option in enumerate(parameter.options()))
    text = {"source": "layer", "sink": "output layer", "multilayer": "rasters"}.get(parameter.type(), parameter.type())
    if text == "rasters" and parameter.layerType() == Qgis.ProcessingSourceType.File:
        text = "files"
    text = text.replace("Destination", " to write") + "s" * (text == "field" and parameter.allowMultiple())
    if parameter.defaultValue() is not None:
        return f"{text}, {str(parameter.defaultValue()).lower()} by default"
    return text + ", optional" * bool(parameter.flags() & Qgis.ProcessingParameterFlag.Optional)


def page():
    """A parameter that several tools share is described once, where it first appears."""
    lines, described = [HEADER], {}
    for tool in tools():
        tool.initAlgorithm()
        lines += [f"## {tool.displayName()}", "", f"`gwr:{tool.name()}`", "", tool.shortHelpString(), ""]
        rows, shared = [], {}
        for parameter in tool.parameterDefinitions():
            mark = "*" * bool(parameter.flags() & Qgis.ProcessingParameterFlag.Advanced)
            label = f"{mark}{parameter.description()}{mark}"
            row = f"| `{parameter.name()}` | {label} | {kind(parameter)} | {parameter.help()} |"
            if row in described:
                shared.setdefault(described[row], []).append(f"`{parameter.name()}`")
            else:
                rows.append(row)
                described[row] = tool.name()
        if rows:
            lines += ["| Parameter | Label | Values | Meaning |", "|---|---|---|---|", *rows, ""]
        for first, names in shared.items():
            lines += [f"As in `gwr:{first}`: {', '.join(names)}.", ""]
        results = ", ".join(f"`{output.name()}`" for output in tool.outputDefinitions())
        lines += [f"Results: {results}.", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    application = QgsApplication([], False)
    print(page(), end="")
