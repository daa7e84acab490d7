"""Propose the columns of a run and its references, for `describe` and for the error about an unknown layout."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from regionmetrics.core.layouts import Files
from regionmetrics.errors import InputError, LayoutError
from regionmetrics.io.id_roles import join_caution, joining_columns
from regionmetrics.io.mapping import written_mapping
from regionmetrics.io.roles import Proposal, propose
from regionmetrics.io.span_roles import with_span_predictions, with_spans
from regionmetrics.io.survey import Survey, survey

_USUAL = (
    "Name the columns id, prediction and reference, map yours as in columns=prediction:my_output, or pass references."
)
_NO_TRUTH = "Pass the annotations as references, or name your column of the truth, as in columns=reference:my_label."
_PROPOSED = "Judging by their names and content,"


def proposals(run: Survey, references: Survey | None) -> tuple[Proposal, Proposal]:
    """Return the roles of the run's columns, and those of the side that holds the truth."""
    if references is None:
        own = with_spans(propose(run.columns), run.columns)
        return own, own
    truth = with_spans(propose(references.columns, has_prediction=False), references.columns, has_prediction=False)
    own = propose(
        run.columns, has_reference=False, questions=references.columns.get(truth.mapping.get("question", ""), ())
    )
    own = with_span_predictions(own, run.columns) if truth.content == "span" else own
    if pairs := joining_columns(run, own, references, truth):
        own.mapping["id"], truth.mapping["id"] = pairs[0]
        if pairs[1:]:
            own.rivals["id"] = [name for name, _ in pairs[1:]]
    return own, truth


def column_keywords(own: Mapping[str, str], truth: Mapping[str, str], references: Survey | None) -> dict[str, str]:
    """Return `columns` for the run's renamed columns, and `reference_columns` unless `columns` serves both sides."""
    keywords = {"columns": written_mapping(own)} if own else {}
    if references is None:
        return keywords
    present = {name.partition(".")[0] for name in references.columns}
    # An empty path, as in `id:`, leaves out the column of that name.
    applied = {plain: path for plain, path in own.items() if re.split(r"[.+]", path or plain)[0] in present}
    if applied != truth:
        keywords["reference_columns"] = written_mapping(truth or {"reference": "reference"})
    return keywords


def rivalry(*sides: Proposal) -> str | None:
    """Say which columns could equally fill a role, if any could."""
    for side in sides:
        for role, rivals in side.rivals.items():
            names = ", ".join([side.mapping[role], *rivals])
            return f"any of the columns {names} could be the {role}. Choose one, as in columns={role}:{rivals[0]}."
    return None


def with_advice(error: LayoutError, predictions: Any, references: Any, within: str | None, files: Files) -> LayoutError:
    """Return the error about a run whose columns are not known, with advice on which to name."""
    general = _NO_TRUTH if references is None and error.lacking == ("reference",) else _USUAL
    usual = LayoutError(error.problem, general, error.lacking)
    if isinstance(predictions, Iterator) or isinstance(references, Iterator):  # these cannot be read again
        return usual
    try:
        known = None if references is None else survey(references, is_references=True, own=files)
        run = survey(predictions, is_references=False, within=within)
        own, truth = proposals(run, known)
    except InputError:
        return usual
    if "prediction" not in own.mapping and (nested := run.within_advice(within)):
        return LayoutError(f"{error.problem} {nested}", lacking=error.lacking)  # no choice of columns can help
    return LayoutError(error.problem, _advice(own, truth, known) or general, error.lacking)


def _advice(own: Proposal, truth: Proposal, known: Survey | None) -> str | None:
    keywords = column_keywords(own.renamed(), truth.renamed(), known)
    if not keywords or "prediction" not in own.mapping or "reference" not in truth.mapping:
        return None
    if doubt := rivalry(own, truth):
        return f"{_PROPOSED} {doubt}"
    written = " ".join(f"{keyword}={mapping}" for keyword, mapping in keywords.items())
    caution = f" {text}" if known and (text := join_caution(own, truth)) else ""
    return f"{_PROPOSED} try {written}.{caution} `regionmetrics describe` proposes the whole command."
