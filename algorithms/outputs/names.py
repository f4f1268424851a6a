"""Names that are safe and distinct, for fields and files."""

import re
from collections import Counter

from ...core.data.sample import Sample
from ...core.support.messages import some
from ...core.workflows.model_comparison import KINDS
from ...core.workflows.recipe import Recipe
from ..text import say

SHAPEFILE_BYTES = 10


def clipped(name: str, size: int | None) -> str:
    return name.encode()[:size].decode(errors="ignore")


def distinct(wanted: list[tuple[str, str]], size: int | None, taken: set[str]) -> list[str]:
    """Each (name, tag) as a name of at most `size` bytes that differs from all others in more than case.

    Names that collide end in their tag, which is the same for all the fields of one term.
    `taken` holds lowercase names, and gains the new ones.
    """
    short = [clipped(name, size) for name, _ in wanted]
    counts, names = Counter(name.lower() for name in short), []
    for (full, tag), name in zip(wanted, short, strict=True):
        attempt, shared = 1, counts[name.lower()] > 1 and name != full
        while name.lower() in taken or (shared and attempt == 1):
            suffix = f"_{tag}" if attempt == 1 else f"_{tag}{attempt}" if tag.isalpha() else f"_{tag}_{attempt}"
            name, attempt = clipped(full, size and size - len(suffix)) + suffix, attempt + 1
        taken.add(name.lower())
        names.append(name)
    return names


def file_stems(names: list[str]) -> list[str]:
    safe = [re.sub(r"[^\w\- ]", "_", name) for name in names]
    return distinct([(name, str(i)) for i, name in enumerate(safe)], 100, set())


def formula(sample: Sample) -> str:
    """What layers and reports call a model."""
    fields = " + ".join(some([each.name for each in sample.variables], 3))
    return f"{sample.dependent} ~ {fields}" if fields else sample.dependent


def model_name(recipe: Recipe) -> str:
    return f"{say(KINDS[recipe.kind])}: {formula(recipe.sample)}"
