"""Runs a thread's analysis again as a new thread. Its answers get their new figures by provenance, with no model."""

from collections.abc import Mapping, Sequence
from typing import Any

from iquery.app.reports.labels import Labels, thread_language
from iquery.app.rerun.dates import Replacements
from iquery.app.rerun.rerunner import Rerun, Rerunner
from iquery.app.rerun.script import drop_computed_labels, script_of
from iquery.app.rerun.sources import with_old_names, with_stand_ins
from iquery.app.rerun.steps import StepRunner
from iquery.app.rerun.words import RERUN
from iquery.data.dataset import Dataset
from iquery.data.describe.for_people import hiding_notices
from iquery.data.sources.location import same_source
from iquery.errors import UsageError
from iquery.graph.writing import TurnWriter
from iquery.models.model import BUILTIN
from iquery.nodes.state import SourceRef
from iquery.nodes.turn.services import Services
from iquery.records import Thread


def rerun_thread(
    thread: Thread,
    sources: Sequence[SourceRef],
    writer: TurnWriter,
    services: Services,
    *,
    db: Any,
    replace: Mapping[str, str],
    reworder: str | None,
    call_tools: bool,
) -> Rerun:
    """All that can be refused is refused before the new thread has a turn.

    `sources` has each turn's, and `db` takes the place of the last. `reworder` names a model.
    """
    if reworder == BUILTIN:
        raise UsageError("Rewording needs a model. Give --model, or leave out --reword.")
    say, script, replacements = Labels(thread_language(thread), RERUN), script_of(thread), Replacements(replace)
    replacements.apply(script)

    def opened(source: SourceRef) -> Dataset:
        return services.for_source(source).dataset

    old = services.with_limits_of(thread.id, sources[-1])
    db, notices = with_old_names(db, old, opened, say)
    source = services.locate_instead(old, db)
    if not same_source(source["db"], old["db"]):
        source, of_files = with_stand_ins(old, source, script, opened, say)
        notices += of_files
    services.pin(source)
    dataset = services.for_source(source, fresh=True).dataset
    notices += [note for catalog in dataset.catalogs for note in catalog.source.notes] + hiding_notices(dataset)
    drop_computed_labels(script, dataset)
    model = services.model_named(reworder, source) if reworder else None
    services.copy_documents(thread.id, writer.thread_id)
    reference = f"{dataset.primary.dictionary.text}\n{services.documents_of(writer.thread_id)}"

    runner = StepRunner(writer, services.for_source(source).toolbox, say, call_tools=call_tools)
    rerunner = Rerunner(Rerun(writer.thread_id, thread.id), writer, runner, replacements, say, reference, model)
    asked_of = [own for turn, own in zip(thread.turns, sources, strict=True) if turn.status == "answered"]
    for turn, own in zip(script, asked_of, strict=True):
        if same_source(own["db"], old["db"]):
            rerunner.repeat(turn, source, notices)
            notices = []
        else:
            rerunner.repeat(
                turn,
                {**source, "db": own["db"], "dictionary": own["dictionary"], "reading": own["reading"]},
                [say("own_source")],
            )
    return rerunner.result
