"""Running a pipeline, skipping the stages whose inputs and settings have not changed."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gedprep._version import VERSION
from gedprep.core import remote
from gedprep.core.errors import GedprepError
from gedprep.core.files import StrPath, atomic_output, output_path
from gedprep.core.fingerprints import content_hash, fingerprint, recording_reads
from gedprep.core.scratch import sole_writer
from gedprep.core.summary import log
from gedprep.recipes.plan import Stage, printed_report, read_plan
from gedprep.recipes.run_history import RunHistory
from gedprep.recipes.stages import KINDS, REPORT, function_of, parameters_of, render

_NOT_AFFECTING_RESULTS = ("jobs", "scheduler", "overwrite")


def run(
    pipeline: StrPath,
    output: StrPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Path]:
    """Run a TOML pipeline, and return each stage's output by the stage's name.

    Args:
        pipeline: The TOML file.
        output: The folder for the stages' outputs; by default `runs/NAME`, after the file.
        settings: Values for the file's `${name}` variables or, as `STAGE.ARGUMENT`, for any argument.
        force: Also run the stages whose inputs and settings have not changed.
        jobs: Worker processes for each stage that has them; by default, all cores.
        scheduler: The address of a Dask scheduler to use instead.
    """
    if not remote.is_remote(output or pipeline):
        output_path(output or pipeline)
    folder = Path(output or Path("runs", Path(pipeline).stem))
    stages = read_plan(Path(pipeline), folder, settings or {})
    return run_stages(stages, folder, force=force, jobs=jobs, scheduler=scheduler)


def run_stages(stages: Sequence[Stage], folder: Path, *, force: bool = False, **execution: Any) -> dict[str, Path]:
    # Of a folder in a bucket, only what the stages would replace.
    for stage in stages:
        for path in (stage.output, *stage.by_products):
            remote.fetch_output(path)
    if folder.exists() and not folder.is_dir():
        raise GedprepError(f"{folder} is a file; a pipeline writes a folder")
    with sole_writer(folder):
        history = RunHistory(folder)
        for stage in stages:
            history.check_outputs(stage)
        for number, stage in enumerate(stages, 1):
            heading, made_from = f"[{number}/{len(stages)}] {stage.name}", _fingerprint(stage)
            if not force and history.is_done(stage, made_from):
                log.info(f"{heading}: unchanged, skipped")
                continue
            log.info(heading)
            started = time.monotonic()
            try:
                with history.running(stage), recording_reads() as reads:
                    _run_stage(stage, execution)
            except GedprepError as error:
                raise GedprepError(f"stage {stage.name}: {error}") from None
            history.mark_done(stage, made_from, reads)
            log.info(f"  took {time.monotonic() - started:,.1f} s")
    return {stage.name: stage.output for stage in stages}


def _run_stage(stage: Stage, execution: dict[str, Any]) -> None:
    accepted = parameters_of(stage.run)
    if stage.run == "experiment":
        # There, jobs are whole trainings, each with its own memory.
        execution = execution | {"jobs": None}
    arguments = stage.arguments | {name: value for name, value in execution.items() if name in accepted and value}
    if stage.by_products and "overwrite" in accepted:
        # The history has shown that the sheet is as we wrote it.
        arguments["overwrite"] = True
    if KINDS[stage.run].suffix != REPORT:
        function_of(stage.run)(output=stage.output, **arguments)
        return
    result = function_of(stage.run)(**arguments)
    texts = {printed_report(stage.output): render(stage.run, result), stage.output: json.dumps(result, indent=2)}
    for path, text in texts.items():
        with atomic_output(path) as draft:
            draft.write_text(text + "\n", encoding="utf-8")


def _fingerprint(stage: Stage) -> str:
    """Of the arguments and the files that they name. The stage itself reports what else it reads."""
    arguments = {name: value for name, value in stage.arguments.items() if name not in _NOT_AFFECTING_RESULTS}
    return fingerprint([VERSION, stage.run, arguments, list(map(content_hash, stage.inputs))])
