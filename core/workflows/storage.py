"""Saved models: NumPy's zip of plain arrays, with a JSON header. See docs/model-file.md."""

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..bandwidth.ranges import Range
from ..data.sample import Sample, Variable
from ..data.settings import Settings
from ..data.study import Schema
from ..models.learning.learners import Learning
from ..results.fitted import Fitted
from ..spatial.distance_table import Pairs
from ..support.files import whole_file
from ..support.messages import GwrError, Message
from ..support.task import Task
from .analysis.base import Inference
from .recipe import KINDS, Recipe
from .records import Records

FORMAT, VERSION = "gwr-toolbox-model", 2


@dataclass(frozen=True)
class SavedModel:
    recipe: Recipe
    """As it was asked for, so that validation can search again."""
    settled: Settings
    """With every search's answer filled in."""
    schema: Schema
    audit: dict[str, Any]
    labels: np.ndarray | None = None
    """From Python: the rows' index, if it was of numbers, dates or text."""
    results: Records | None = None

    @classmethod
    def of(
        cls, recipe: Recipe, fit: Fitted, schema: Schema, audit: dict[str, Any], labels: np.ndarray | None = None
    ) -> "SavedModel":
        return cls(recipe, fit.settled(), schema, audit, labels, Records.of(fit))

    @property
    def inference(self) -> Inference:
        asked = self.audit.get("inference", {})
        return Inference(**{each.name: asked[each.name] for each in fields(Inference) if each.name in asked})

    def fit(self, task: Task) -> Fitted:
        """As it was stored. Failing that, fitted without any search but known to have had one, for its significance."""
        if self.results and (stored := self.results.restore(self.recipe.sample, self.settled)):
            return stored
        fit = replace(self.recipe, settings=self.settled).fit(task)
        searched = self.audit.get("search_range")
        return replace(fit, range=Range(*searched)) if searched else fit


def save_model(path: str | Path, model: SavedModel) -> None:
    recipe, sample = model.recipe, model.recipe.sample
    header = {
        "format": FORMAT,
        "version": VERSION,
        "kind": recipe.kind,
        "dependent": sample.dependent,
        "event": sample.event,
        "non_events": sample.non_events,
        "log_y": sample.log_y,
        "site_names": sample.site_names,
        "classes": sample.classes,
        "variables": [asdict(variable) for variable in sample.variables],
        "settings": asdict(recipe.settings),
        "settled": asdict(model.settled),
        "learning": recipe.learning and asdict(recipe.learning),
        "context": {"schema": asdict(model.schema), "audit": model.audit},
        "results": model.results and {"arrays": len(model.results.arrays), **model.results.tree},
    }
    arrays: dict[str, Any] = sample.arrays | ({} if model.labels is None else {"labels": model.labels})
    arrays |= vars(sample.pairs) if sample.pairs else {}
    arrays |= {f"result{i}": each for i, each in enumerate(model.results.arrays if model.results else ())}
    with whole_file(Path(path)) as partial, partial.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def load_model(path: str | Path) -> SavedModel:
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > VERSION:
                raise GwrError(
                    Message(
                        "{path} was saved by a newer GWR Toolbox (format {version}). Update the plugin to open it.",
                        path=path,
                        version=header["version"],
                    )
                )
            pairs = Pairs(*(archive[each.name] for each in fields(Pairs))) if "costs" in archive else None
            model = _model(
                header, {name: archive[name] for name in Sample.ARRAYS if name in archive} | {"pairs": pairs}
            )
            tree = header.get("results")
            results = tree and Records(tree, [archive[f"result{i}"] for i in range(tree["arrays"])])
            return replace(model, labels=archive.get("labels"), results=results)
    except GwrError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise GwrError(Message("{path} cannot be read: {reason}.", path=path, reason=error.strerror)) from None
    except (ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise GwrError(damaged(path)) from None


def damaged(path: str | Path) -> Message:
    return Message("{path} is damaged, or is not a GWR Toolbox model. Fit the model again and save it.", path=path)


def _model(header: dict[str, Any], arrays: dict[str, Any]) -> SavedModel:
    variables = tuple(Variable(**_with_tuples(each)) for each in header["variables"])
    keys = "dependent", "event", "non_events", "log_y", "site_names", "classes"
    named = {key: header[key] for key in keys if key in header}
    sample = Sample(variables=variables, **_with_tuples(named), **arrays)
    asked, settled = settings_of(header["settings"]), settings_of(header["settled"])
    learning = header["learning"] and Learning(**header["learning"])
    if header["kind"] not in KINDS:
        raise KeyError(header["kind"])
    return SavedModel(
        Recipe(header["kind"], sample, asked, learning),
        settled,
        Schema(**header["context"]["schema"]),
        header["context"]["audit"],
    )


def settings_of(record: dict[str, Any]) -> Settings:
    earlier: dict[str, Any] = {"errors": "classic", "shrinkage": "never"}  # all that version 1 had
    return Settings(**earlier | _with_tuples(record))


def _with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in record.items()}
