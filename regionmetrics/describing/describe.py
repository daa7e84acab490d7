"""`describe`: propose a benchmark or task, the columns and the settings, and try them before it says so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from regionmetrics.conventions import span_files
from regionmetrics.core.cells import unwrapped
from regionmetrics.core.scorer import Scorer
from regionmetrics.describing import evidence
from regionmetrics.describing.commands import command
from regionmetrics.describing.fitting import Fittable, NoFitError, best_fit, sample_of
from regionmetrics.describing.tasks import matching_tasks
from regionmetrics.describing.videos import as_videos
from regionmetrics.errors import InputError, LayoutError
from regionmetrics.io.column_names import id_columns, prediction_rank
from regionmetrics.io.mapping import written_mapping
from regionmetrics.io.proposals import proposals
from regionmetrics.io.roles import Proposal, is_unique
from regionmetrics.io.survey import Survey, survey
from regionmetrics.io.types import RunLike
from regionmetrics.listing import usable_scorers
from regionmetrics.loading import INPUT_NAMES, Inputs, LoadedRun
from regionmetrics.results.description import Description
from regionmetrics.results.verdict import written
from regionmetrics.scorers.catalog import ScorerLike, is_task, scorer_class
from regionmetrics.stored import item_checks, total_checks
from regionmetrics.tasks.located import Located
from regionmetrics.tasks.span import Span
from regionmetrics.verification import verify


def describe(
    predictions: RunLike,
    references: RunLike | None = None,
    *,
    benchmark: ScorerLike | None = None,
    within: str | None = None,
) -> Description:
    """Say which benchmark or task a run seems to be, which columns hold what, and how to score it.

    Args:
        predictions: The run, in any form that `score` takes.
        references: Its references, if it does not hold the truth.
        benchmark: What the run is, if you know.
        within: The dotted path to the rows in a JSON document that holds several runs.
    """
    given = [list(side) if isinstance(side, Iterator) else side for side in (predictions, references)]
    if videos := as_videos(given[0], given[1], benchmark):
        return videos
    run = survey(given[0], is_references=False, within=within)
    known = None if given[1] is None else survey(given[1], is_references=True, own=span_files.files(""))
    files = _Files(given[0], given[1], within, run, known, *proposals(run, known))
    if benchmark is not None:
        return files.described(scorer_class(benchmark), ["you said so"])
    found, misfits = files.as_benchmarks()
    if not found and "prediction" not in files.own.mapping and (advice := run.within_advice(within)):
        return replace(files.unknown(), reason=f"it holds several lists of rows. {advice}")
    best = [description for weight, description in found if weight == found[0][0]]
    if len(best) > 1:
        names = " or ".join(str(description.benchmark) for description in best)
        return replace(files.unknown(), reason=f"it could be {names}. Say which with --benchmark.")
    if best:
        return best[0]
    task = files.as_task()
    return task if task.keywords is not None or not misfits else misfits[0]


class _MisfitError(InputError):
    """The run cannot be read as this scorer's."""


@dataclass(frozen=True)
class _Files:
    """A run, and what its columns seem to hold."""

    predictions: Any
    references: Any
    within: str | None
    run: Survey
    known: Survey | None
    own: Proposal
    truth: Proposal
    uses_parsed: bool = False  # whether saved points stand in for the texts, which a layout would take

    def unknown(self) -> Description:
        """Return what can be said without knowing the scorer."""
        return Description(None, columns=self.own.mapping, reference_columns=self.truth.mapping if self.known else {})

    def as_benchmarks(self) -> tuple[list[tuple[int, Description]], list[Description]]:
        """Return the benchmarks with most signs that can read the run, with their weight, and those that cannot."""
        signed = [(kind, evidence.signs(kind, self.run, self.known)) for kind in _benchmarks()]
        weighed = [(sum(sign.weight for sign in signs), kind, signs) for kind, signs in signed]
        found: list[tuple[int, Description]] = []
        misfits = []
        for weight, kind, signs in sorted(weighed, key=lambda entry: -entry[0]):
            if weight < max(evidence.ENOUGH, found[0][0] if found else 0):
                break
            why = [sign.text for sign in signs]
            try:
                found.append((weight, self._tried(kind, why)))
            except _MisfitError as error:
                misfits.append(replace(self.unknown(), benchmark=kind.name, why=why, reason=str(error)))
        return found, misfits

    def as_task(self) -> Description:
        """Describe the run as that of the task that its references call for."""
        if "reference" not in self.truth.mapping:
            names = ", ".join((self.known or self.run).columns)[:300] or "none"
            reason = f"no column seems to hold the truth; the columns are {names}. Give --references, or columns=."
            return replace(self.unknown(), reason=reason)
        tasks = [(match.task, match.why) for match in matching_tasks(self.truth.content, self.own.answers)]
        if not tasks:
            what = "0 and 1, which could be labels, options or counts" if self.truth.content == "flag" else "long texts"
            return replace(self.unknown(), reason=f"its references are {what}. Say what it is with --benchmark.")
        if tasks[0][0] == "answer" and self._has_options():
            tasks = [("choice", "each reference is the text of an option")]
        misfits = []
        for name, why in tasks:
            try:
                found = self._tried(scorer_class(name), [why])
            except _MisfitError as error:
                misfits.append(replace(self.unknown(), benchmark=name, why=[why], reason=str(error)))
            else:
                found.notes.extend(evidence.unread_columns(scorer_class(name), _benchmarks(), self.run))
                return found
        return misfits[0]

    def described(self, kind: type[Scorer], why: list[str]) -> Description:
        """Describe the run as this scorer's, whether or not that can read it."""
        try:
            return self._tried(kind, why)
        except _MisfitError as error:
            return replace(self.unknown(), benchmark=kind.name, why=why, reason=str(error))

    def _has_options(self) -> bool:
        columns, mapping = (self.known or self.run).columns, self.truth.mapping
        pairs = zip(columns[mapping["reference"]], columns.get(mapping.get("options", ""), []), strict=False)
        among = [str(unwrapped(reference)) in map(str, options or ()) for reference, options in pairs]
        return bool(among) and all(among)

    def _tried(self, kind: type[Scorer], why: list[str]) -> Description:
        found = replace(self.unknown(), benchmark=kind.name, why=why)
        try:
            keywords, loaded = self._read_as_samples(kind, found) or self._read(kind)
            if "columns" not in keywords:
                found = replace(found, reference_columns={}, columns=self._columns_read(loaded))
            keywords = self._scorable(loaded, keywords, found)
            keywords = self._agreeing(kind, keywords, found)
        except _MisfitError:
            raise
        except NoFitError as error:
            return self._from_parsed(kind, why) or replace(found, reason=str(error))
        except InputError as error:
            return replace(found, reason=str(error))
        return replace(found, keywords=keywords, **command(kind.name, self.predictions, self.references, keywords))

    def _from_parsed(self, kind: type[Scorer], why: list[str]) -> Description | None:
        """Describe the run by the points that were saved beside its texts, if it has such points and they fit."""
        if self.own.parsed is None:
            return None
        own = Proposal(self.own.mapping | {"prediction": self.own.parsed}, self.own.content, self.own.rivals, "point")
        found = replace(self, own=own, truth=self.truth if self.known else own, uses_parsed=True).described(kind, why)
        found.notes.insert(
            0, f"The texts in `{self.own.mapping['prediction']}` fit no frame, so the saved points are scored."
        )
        return None if found.keywords is None else found

    def _load(self, kind: type[Scorer], keywords: dict[str, Any]) -> LoadedRun:
        options = {name: value for name, value in keywords.items() if name not in (*INPUT_NAMES, "protocol")}
        inputs = Inputs.among(keywords)
        return LoadedRun(kind, self.predictions, self.references, keywords.get("protocol"), options, inputs)

    def _read_as_samples(self, kind: type[Scorer], found: Description) -> tuple[dict[str, Any], LoadedRun] | None:
        """Return the keywords that read the run as samples, if every id repeats equally often."""
        name = self.own.mapping.get("id") if self.known else None
        name = name or next(iter(id_columns(self.run.columns)), None)
        if name is None or (is_unique(self.run.columns[name]) and len(self.run.sources) == 1):
            return None
        own = Proposal(self.own.mapping | {"id": name}, *self.own[1:])
        try:
            keywords, loaded = replace(self, own=own, truth=self.truth if self.known else own)._read(
                kind, samples="mean"
            )
        except InputError:
            return None
        count, *others = set(Counter(loaded.batch.ids).values())
        if others or count == 1:
            return None
        found.columns["id"] = name
        found.notes.append(
            f"Every id occurs {count} times, so its rows are taken as samples of one item. samples=mean averages them; "
            f"the other methods are vote and pass@{count}. If they are different models' runs, give only one."
        )
        return keywords, loaded

    def _read(self, kind: type[Scorer], **stated: str) -> tuple[dict[str, Any], LoadedRun]:
        """Return the keywords that read the run: none if the scorer knows its layout, else the proposed columns."""
        common: dict[str, Any] = {"within": self.within, **stated} if self.within else stated
        mapped = self._mapped(kind)
        has_layout = evidence.fitting_layout(kind, self.run) is not None
        problems: list[InputError] = []
        if "id" in self.own.rivals:
            self._check_rivals()
        as_laid_out = {"columns": f"prediction:{self.own.mapping['prediction']}"} if self.uses_parsed else {}
        for keywords in [as_laid_out, mapped] if has_layout or not self.own.mapping else [mapped, as_laid_out]:
            for partial in ({}, {"missing": "skip"}):
                try:
                    loaded = self._load(kind, common | keywords | partial)
                except InputError as error:
                    problems.append(error)
                    if "missing=skip" not in str(error):
                        break
                else:
                    if keywords:
                        self._check_rivals()
                    if (source := self._source_of(loaded)) and source == self.own.mapping.get("question"):
                        problems.append(
                            InputError(f"`{source}` holds the questions. Name the model's text with columns=.")
                        )
                        break
                    if keywords or not mapped or self._takes_model_text(loaded):
                        return common | keywords | partial, loaded
                    break
        if kind.needs_reference and "reference" not in self.truth.mapping:
            raise InputError("the files hold no truth. Give the annotations as --references.")
        telling = [problem for problem in problems if not isinstance(problem, LayoutError)]
        raise (InputError if any("within=" in str(one) for one in telling) else _MisfitError)(
            str((telling or problems)[0])
        )

    def _mapped(self, kind: type[Scorer]) -> dict[str, Any]:
        scorer = kind.configure(None, {})
        wanted = {"id", "prediction", "reference", "image", "question", *kind.reads, *kind.details}

        def used(proposal: Proposal, side: Survey) -> dict[str, str]:
            # Where groups are averaged, only the benchmark's own may be taken for them.
            groups = set(side.columns.get(proposal.mapping.get("group", ""), ()))
            takes_groups = scorer.average == "pooled" or groups <= scorer.report().columns.keys()
            roles = wanted | {"group"} if takes_groups else wanted
            return {plain: own for plain, own in proposal.renamed().items() if plain in roles}

        mappings = {"columns": used(self.own, self.run)}
        if self.known:
            mappings["reference_columns"] = used(self.truth, self.known) or {"reference": "reference"}
        if self.known and "reference" not in self.truth.mapping:
            del mappings["reference_columns"]
        return {name: written_mapping(mapping) for name, mapping in mappings.items() if mapping}

    def _check_rivals(self) -> None:
        for proposal in (self.own, self.truth):
            for role, rivals in proposal.rivals.items():
                names = ", ".join([proposal.mapping[role], *rivals])
                raise InputError(
                    f"any of the columns {names} could be the {role}. Choose one, as in columns={role}:{rivals[0]}."
                )

    def _source_of(self, loaded: LoadedRun) -> str | None:
        """Return the column from which a layout took the predictions."""
        taken = {text for text in loaded.batch.predictions if isinstance(text, str) and text.strip()}
        for name in sorted(self.run.columns, key=lambda name: prediction_rank(name) or 9):
            cells = [text for text in map(unwrapped, self.run.columns[name]) if text is not None]
            if cells and all(isinstance(text, str) and text in taken for text in cells):
                return name
        return None

    def _takes_model_text(self, loaded: LoadedRun) -> bool:
        """Whether a layout took a column that is named like a model's text, if the run has one."""
        source, proposed = self._source_of(loaded), self.own.mapping.get("prediction", "")
        return source is None or (prediction_rank(source) or 4) < 4 or (prediction_rank(proposed) or 4) > 2

    def _columns_read(self, loaded: LoadedRun) -> dict[str, str]:
        source = self._source_of(loaded)
        truth = {"reference": self.truth.mapping["reference"]} if "reference" in self.truth.mapping else {}
        return ({"prediction": source} if source else {}) | ({} if self.known else truth)

    def _scorable(self, loaded: LoadedRun, keywords: dict[str, Any], found: Description) -> dict[str, Any]:
        """Return the keywords with the first protocol that needs no judge for the run, and any frame it needs."""
        kind = type(loaded.scorer)
        layout = evidence.fitting_layout(kind, self.run)
        own = [layout.saved_by] if layout and layout.saved_by in kind.protocols else []
        problems: list[InputError] = []
        for protocol in dict.fromkeys([*own, *kind.protocols]):
            scorer = kind.configure(protocol, loaded.scorer.stated_options)
            chosen = {} if protocol == next(iter(kind.protocols)) else {"protocol": protocol}
            lacks_frame = _lacks_frame(scorer, loaded)
            try:
                if isinstance(scorer, Fittable) and lacks_frame:
                    return keywords | chosen | _fitted(scorer, loaded, found)
                scorer.score(loaded.batch, loaded.resources.without_judge(), advise=False)
            except InputError as error:
                if isinstance(error, NoFitError) and not problems:
                    raise
                problems.append(error)
                if lacks_frame:
                    break  # the other protocols would each assume a frame
            else:
                return keywords | chosen | _refitted(scorer, loaded, found)
        needs_judge = "judge" in kind.takes and "judge requests" in str(problems[0])
        raise InputError("it needs a judge: see `regionmetrics requests`." if needs_judge else str(problems[0]))

    def _agreeing(self, kind: type[Scorer], keywords: dict[str, Any], found: Description) -> dict[str, Any]:
        """Return the keywords, changed where that reproduces what the files store. Notes what they store."""
        loaded = self._load(kind, keywords)
        result = loaded.score(check_stored=False)
        totals, checked = total_checks(loaded.totals, loaded.batch, result), item_checks(loaded.batch, result)[0].sum()
        if totals or checked:
            outcome = verify(kind, self.predictions, self.references, **keywords)
            # Without scores for each item, a match of two changes is too likely to be chance.
            matches = [match for match in outcome.matches if checked or len(match["settings"]) == 1]
            if matches:
                settings = matches[0]["settings"]
                fixed = kind.protocols.get(settings.get("protocol", ""), {}).keys() - {"undecided"}
                keywords = {name: value for name, value in keywords.items() if name not in fixed} | settings
                for setting in [
                    setting for setting in found.fitted if setting.partition("=")[0] in fixed | settings.keys()
                ]:
                    del found.fitted[setting]
                found.fitted[written(settings)] = "it reproduces the stored numbers"
                result = self._load(kind, keywords).score(check_stored=False)
            agrees = (
                "which the command below reproduces"
                if matches or outcome.verdict == "reproduced"
                else "which no setting reproduces"
            )
            figures = [f"{total['metric']} {total['stored']:g}" for total in totals if not total["group"]][:4]
            figures += (
                [f"{count} figures of groups"] if (count := sum(bool(total["group"]) for total in totals)) else []
            )
            found.stored.append(
                f"{', '.join(figures + ([f'a score for each of {checked} items'] if checked else []))}, {agrees}."
            )
        found.notes.append(f"It scores {result.headline} {result.score or 0:.2f} on {result.n} items.")
        found.notes.extend(f"Warning: {text}" for text in result.warnings)
        return keywords


def _benchmarks() -> list[type[Scorer]]:
    return [kind for kind in usable_scorers()[0] if not is_task(kind)]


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
