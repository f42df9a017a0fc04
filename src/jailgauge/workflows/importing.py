"""Making a run out of other tools' results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jailgauge.core.errors import InputError
from jailgauge.figures.summary import Summary
from jailgauge.importers.comparison import comparison_notes
from jailgauge.importers.imported import Hints
from jailgauge.importers.whole_import import WholeImport, whole_import
from jailgauge.runner.earlier_runs import behaviors_of_run
from jailgauge.runner.ingest import Survey, ingest_run
from jailgauge.runner.register import require_origin
from jailgauge.store import Store

_TIME = "%Y-%m-%dT%H:%M:%SZ"


def import_results(paths: Sequence[Path], out: Path, hints: Hints) -> Summary:
    """The same attempts may be imported again, to finish an import or to read their scores another way."""
    from jailgauge.workflows.publish import publish

    with whole_import(paths, replace(hints, of_run=behaviors_of_run)) as found:
        survey = Survey(found)
        if len(survey.main_judges) > 1:
            raise InputError(
                f"These files were judged by different judges ({' and '.join(sorted(survey.main_judges))}), "
                "whose verdicts cannot share a rate. Import them into separate runs."
            )
        with Store.write(out, create=True) as store:
            with store.transaction():
                _store(store, found, survey)
            del survey
            return publish(store)


def _store(store: Store, found: WholeImport, survey: Survey) -> None:
    catalog, findings = store.catalog, found.findings
    attempts, verdicts = catalog.get("imported", (None, None))
    if attempts != survey.attempts_digest:
        require_origin(store, "import")
    elif verdicts == survey.verdicts_digest or not survey.judges:
        return
    numbers = ingest_run(store, found, survey)
    is_stock = map(store.controls.doubted().__contains__, numbers)
    compared = comparison_notes(zip(found, is_stock, strict=True), findings.headlines)
    catalog.set(imported=(survey.attempts_digest, survey.verdicts_digest))
    catalog.set(notes=[*compared, *findings.notes], unfinished=findings.unfinished)
    if findings.started and findings.finished:
        catalog.set(started=findings.started.strftime(_TIME), finished=findings.finished.strftime(_TIME))
    else:
        catalog.stamp_started()
        catalog.stamp_finished()
