"""What a command returns."""

from __future__ import annotations

import copy
import html
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ._extras import extra
from .errors import InputError

if TYPE_CHECKING:
    import pandas

# The fields that hold a command's main table.
TABLES = ("rows", "cases", "candidates", "results", "parameters", "links")


class Result(Mapping[str, Any]):
    """The fields that the command prints with --json, as attributes and as items.

    Printing it gives the command's summary, and a notebook shows its report. A field with the name
    of a method is an item only, as is a sweep's `result["keys"]`.
    """

    def __init__(self, fields: dict[str, Any], summary: str, page: str | Callable[[], str]) -> None:
        self._fields = fields
        self._summary = summary
        self._page = page

    def __getitem__(self, field: str) -> Any:
        return self._fields[field]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getattr__(self, field: str) -> Any:
        if field.startswith("_"):
            raise AttributeError(field)
        if field not in self._fields:
            raise AttributeError(f"this result has no '{field}'. It has: {', '.join(self)}")
        return self._fields[field]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return self._summary.rstrip()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_page": self._page if isinstance(self._page, str) else ""}

    def to_dict(self) -> dict[str, Any]:
        """A copy of all the fields."""
        return copy.deepcopy(self._fields)

    def to_pandas(self, field: str | None = None) -> pandas.DataFrame:
        """A row for each size, case or layout, or for each entry of the list that `field` names.

        A run, which has no such table, is one row, and so is a field such as `breakdown_s`. Nested
        fields get dotted names. A service also has `history`, with a row for each pool and moment.
        """
        field = field or next((name for name in TABLES if name in self), None)
        rows = [self._fields] if field is None else self._rows(field)
        frame: pandas.DataFrame = extra("pandas").json_normalize(copy.deepcopy(rows))
        return frame

    def _rows(self, field: str) -> list[dict[str, Any]]:
        tables = [name for name, value in self.items() if isinstance(value, list | dict)]
        if "pools" in self:
            tables.append("history")
        if field not in tables:
            raise InputError(f"this result has no table '{field}'. It has: {', '.join(tables)}")
        if field == "cases":
            return [_with_settings_and_result(case) for case in self[field]]
        if field == "history":
            return [sample for pool in self["pools"] for sample in _samples(pool)]
        if field == "pools":
            return [_without(pool, "history") for pool in self[field]]
        entries = self[field] if isinstance(self[field], list) else [self[field]]
        return [each if isinstance(each, dict) else {field: each} for each in entries]

    def _repr_html_(self) -> str:
        if not isinstance(self._page, str):
            self._page = self._page()
        if not self._page:
            return f"<pre>{html.escape(repr(self))}</pre>"
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self._page)}" title="Weft report" '
            'style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>'
        )


def _without(fields: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}


def _samples(pool: dict[str, Any]) -> list[dict[str, Any]]:
    """A pool's history, which holds a list for each figure, as a row for each moment."""
    interval = pool["history"]["interval_s"]
    series = _without(pool["history"], "interval_s")
    return [
        {"pool": pool["role"], "time_s": place * interval, **dict(zip(series, sample, strict=True))}
        for place, sample in enumerate(zip(*series.values(), strict=True))
    ]


def _with_settings_and_result(case: dict[str, Any]) -> dict[str, Any]:
    """A study's keys and figures become columns of their own, as in its results.csv."""
    row = _without(case, "set", "settings", "result")
    result = _without(case.get("result", {}), "scenario", "pools")
    return {**row, **case.get("settings", {}), **case.get("set", {}), **result}
