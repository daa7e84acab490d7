"""The columns that `describe` would propose, for the error about a layout that is not known."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import Any

from regionmetrics.core.layouts import Files
from regionmetrics.errors import InputError
from regionmetrics.io.column_names import counts_rows, id_columns
from regionmetrics.io.mapping import written_mapping
from regionmetrics.io.roles import Proposal, is_unique, propose
from regionmetrics.io.span_roles import with_span_predictions, with_spans
from regionmetrics.io.survey import Survey, survey

_USUAL = (
    "Name the columns id, prediction and reference, map yours as in columns=prediction:my_output, or pass references."
)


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
    if pairs := _joinable(run, own, references, truth):
        own.mapping["id"], truth.mapping["id"] = pairs[0]
        if rivals := [
            pair[0] for pair in pairs[1:] if _pairing(run, references, pair) != _pairing(run, references, pairs[0])
        ]:
            own.rivals["id"] = rivals
    return own, truth


def _joinable(run: Survey, own: Proposal, references: Survey, truth: Proposal) -> list[tuple[str, str]]:
    """Return the best pair of id columns to join on, and any as good that have one name on both sides."""
    ranks = {}
    for name, other in product(id_columns(run.columns), id_columns(references.columns)):
        cells, known = run.columns[name], references.columns[other]
        is_answer = name == own.mapping.get("prediction") or other == truth.mapping.get("reference")
        # Ids that repeat in the run are still the ones to join on: the error about them is the truth.
        if not is_answer and is_unique(known) and (is_unique(cells) or name == other):
            is_foreign = len(known) == references.size and set(map(str, cells)).isdisjoint(map(str, known))
            ranks[name, other] = (is_foreign, counts_rows(name) or counts_rows(other), name != other)
    best = [pair for pair, rank in ranks.items() if rank == min(ranks.values())]
    return best[:1] + [(name, other) for name, other in best[1:] if name == other]


def _pairing(run: Survey, references: Survey, pair: tuple[str, str]) -> list[int | None]:
    """Return the position of each row's reference."""
    positions = {str(key): at for at, key in enumerate(references.columns[pair[1]])}
    return [positions.get(str(key)) for key in run.columns[pair[0]]]


def remedy(predictions: Any, references: Any, within: str | None, files: Files) -> str:
    """Return the advice for a run whose columns are not known."""
    if isinstance(predictions, Iterator) or isinstance(references, Iterator):  # these cannot be read again
        return _USUAL
    try:
        known = None if references is None else survey(references, is_references=True, own=files)
        run = survey(predictions, is_references=False, within=within)
        own, truth = proposals(run, known)
    except InputError:
        return _USUAL
    if "prediction" not in own.mapping and (advice := run.within_advice(within)):
        return advice
    mappings = {"columns": own.renamed(), "reference_columns": truth.renamed() if known else {}}
    written = [f"{keyword}={written_mapping(mapping)}" for keyword, mapping in mappings.items() if mapping]
    if not written or "prediction" not in own.mapping or "reference" not in truth.mapping:
        return _USUAL
    return f"By their names and content, the columns may be {' '.join(written)}. `regionmetrics describe` says more."
