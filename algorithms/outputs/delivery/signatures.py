"""Telling a style or report that the plugin wrote from one that the user saved or edited.

Each ends in a comment with a hash of its own text and of the output that it belongs to.
"""

import hashlib
from pathlib import Path

MARK = "<!-- GWR Toolbox {} -->\n"
MARK_BYTES = len(MARK.format(hashlib.sha256().hexdigest()))


def signed(content: bytes, owner: str) -> bytes:
    return content + MARK.format(hashlib.sha256(owner.encode() + b"\n" + content).hexdigest()).encode()


def is_signed(path: Path, owner: str) -> bool:
    try:
        content = path.read_bytes()
    except OSError:
        return False
    return signed(content[:-MARK_BYTES], owner) == content
