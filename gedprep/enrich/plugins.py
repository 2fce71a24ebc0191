"""`enrich with`: columns from an enricher that is not ours."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath
from gedprep.core.fingerprints import fingerprint, is_present
from gedprep.core.plugins import load_plugin, plugin_names
from gedprep.execution import Enricher, enrich
from gedprep.table import Step, Table, TableSource, open_table


def enrich_with(
    table: TableSource,
    output: StrPath | None = None,
    *,
    enricher: Enricher | str,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Table:
    """Add the columns of an `Enricher`: an instance, or the name of an entry point in `gedprep.enrichers`.

    If it needs a column that derives from the corrections, its own count as such too, and `train` refuses them as
    inputs.

    Args:
        table: The table to add them to.
        output: Where to write the result. Without it, the table is held in memory.
        enricher: The enricher, or its name.
        settings: The keyword arguments with which a named one is made.
        jobs: The number of worker processes; by default, one for each core.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
    """
    table = open_table(table)
    if isinstance(enricher, str):
        name, enricher = enricher, _named(enricher, settings or {})
    elif settings:
        raise GedprepError("`settings` are for an enricher given by name; give an instance its own")
    else:
        name = type(enricher).__name__
    adds = [field.name for field in enricher.adds]
    if fixed := {"id", "annotator", "tokens"}.intersection(adds):
        raise GedprepError(f"{name} may not replace the column {min(fixed)!r}")
    # So that a pipeline runs this stage again when the enricher's code changes.
    if source := getattr(inspect.getmodule(enricher), "__file__", None):
        is_present(Path(source))
    # Its attributes stand for its settings, so that a stopped run is continued only by one like it.
    state = repr(vars(enricher))
    derived = adds if table.correction_columns.intersection(enricher.needs) else []
    step = Step.of(
        f"enrich {name}",
        {"settings": settings or {}, "state": fingerprint(state), "needs": list(enricher.needs), "adds": adds},
        from_corrections=derived,
    )
    return enrich(table, output, enricher, step, jobs=jobs, scheduler=scheduler)


def _named(name: str, settings: Mapping[str, Any]) -> Enricher:
    if name not in (installed := plugin_names("enrichers")):
        raise GedprepError(
            f"no package adds an enricher {name!r}; those installed are {', '.join(installed) or 'none'}"
        )
    kind = load_plugin("enrichers", name, Enricher)
    try:
        inspect.signature(kind).bind(**settings)
    except TypeError as error:
        raise GedprepError(f"--set: the enricher {name} {error}") from None
    return kind(**settings)
