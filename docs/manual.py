"""Prints the docs as the one page that the dialogs' Help button opens. `./dev zip` puts it in the ZIP."""

import base64
import re
from pathlib import Path
from string import Template

from markdown_it import MarkdownIt

DOCS = Path(__file__).parent
PAGES = ("tutorial", "reference", "data", "results", "files", "methods", "python", "performance", "model-file")
STYLE = "<style>td, th { text-align: left; white-space: normal } pre { overflow-x: auto }</style>"


def section(name):
    def heading(found):
        level, text = int(found[1]), found[2]
        anchor = name if level == 1 else f"{name}-{re.sub(r'[^a-z0-9 -]', '', text.lower()).replace(' ', '-')}"
        return f'<h{level} id="{anchor}">{text}</h{level}>'

    def link(found):
        return f'href="#{found[1] or name}{"-" + found[2] if found[2] else ""}"'

    def image(found):
        return f'src="data:image/png;base64,{base64.b64encode((DOCS / found[1]).read_bytes()).decode()}"'

    html = MarkdownIt().enable("table").render((DOCS / f"{name}.md").read_text(encoding="utf-8"))
    html = re.sub(r"<h(\d)>(.*?)</h\1>", heading, html)
    html = re.sub(r"<p><code>gwr:(\w+)</code></p>", r'<p id="gwr-\1"><code>gwr:\1</code></p>', html)
    html = re.sub(r'href="(?:([\w-]+)\.md)?(?:#([\w-]+))?"', link, html)
    return re.sub(r'src="([\w.-]+\.png)"', image, html)


def page():
    contents = " · ".join(f'<a href="#{name}">{name.replace("-", " ").capitalize()}</a>' for name in PAGES)
    body = "\n".join([STYLE, f"<p>{contents}</p>", *map(section, PAGES)])
    template = Template((DOCS.parent / "resources" / "report.html").read_text(encoding="utf-8"))
    return template.substitute(language="en", title="GWR Toolbox", body=body, version="")


if __name__ == "__main__":
    print(page().encode("ascii", "xmlcharrefreplace").decode())
