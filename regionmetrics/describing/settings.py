"""Choose the protocol, the frame and the time unit under which a run can be scored."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from regionmetrics.core.scorer import Scorer
from regionmetrics.describing import evidence
from regionmetrics.describing.fitting import Fittable, NoFitError, best_fit, sample_of
from regionmetrics.errors import InputError
from regionmetrics.io.survey import Survey
from regionmetrics.loading import LoadedRun
from regionmetrics.results.description import Description
from regionmetrics.tasks.located import Located
from regionmetrics.tasks.span import Span


def scorable_settings(run: Survey, loaded: LoadedRun, found: Description) -> dict[str, Any]:
    """Return the first protocol that needs no judge for the run, and any frame it needs. `found` notes the fit."""
    kind = type(loaded.scorer)
    layout = evidence.fitting_layout(kind, run)
    own = [layout.saved_by] if layout and layout.saved_by in kind.protocols else []
    problems: list[InputError] = []
    for protocol in dict.fromkeys([*own, *kind.protocols]):
        scorer = kind.configure(protocol, loaded.scorer.stated_options)
        chosen = {} if protocol == next(iter(kind.protocols)) else {"protocol": protocol}
        lacks_frame = _lacks_frame(scorer, loaded)
        try:
            if isinstance(scorer, Fittable) and lacks_frame:
                return chosen | _fitted(scorer, loaded, found)
            scorer.score(loaded.batch, loaded.resources.without_judge(), advise=False)
        except InputError as error:
            if isinstance(error, NoFitError) and not problems:
                raise
            problems.append(error)
            if lacks_frame:
                break  # the other protocols would each assume a frame
        else:
            return chosen | _refitted(scorer, loaded, found)
    needs_judge = "judge" in kind.takes and "judge requests" in str(problems[0])
    raise InputError("it needs a judge: see `regionmetrics requests`." if needs_judge else str(problems[0]))


def _lacks_frame(scorer: Scorer, loaded: LoadedRun) -> bool:
    return isinstance(scorer, Fittable) and scorer.frame is None and scorer.needs_frame(loaded.batch)


def _fitted(scorer: Fittable, loaded: LoadedRun, found: Description) -> dict[str, Any]:
    best, near = best_fit(scorer, loaded.batch)
    found.fitted.update({f"{name}={value}": best.evidence for name, value in best.settings.items()})
    if others := list(
        dict.fromkeys(fit.settings["frame"] for fit in near if fit.settings["frame"] != best.settings["frame"])
    ):
        found.notes.append(
            f"These frames fit about as well: {', '.join(others)}. Use the one that the model was run in."
        )
    return best.settings


def _refitted(scorer: Scorer, loaded: LoadedRun, found: Description) -> dict[str, Any]:
    """Return the settings that fit, if the frame or the time unit that the protocol assumes clearly does not."""
    if isinstance(scorer, Span) and (better := scorer.better_unit(scorer.prepare(sample_of(loaded.batch)))):
        found.fitted[f"time_unit={better.value}"] = f"mean IoU {better.score:.2f}"
        return {"time_unit": better.value}
    if isinstance(scorer, Located) and scorer.frame_warnings(sample_of(loaded.batch)):
        with suppress(NoFitError):
            return _fitted(scorer, loaded, found)
    return {}
