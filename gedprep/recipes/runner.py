"""Running a pipeline, skipping the stages whose inputs and settings have not changed."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gedprep._version import VERSION
from gedprep.core.errors import GedprepError, input_error
from gedprep.core.files import StrPath, atomic_output, checked_path, output_path
from gedprep.core.fingerprints import content_hash, fingerprint
from gedprep.core.summary import log
from gedprep.recipes.plan import Stage, read_plan
from gedprep.recipes.stages import KINDS, REPORT, function_of, parameters_of, render
from gedprep.table import open_table

# For each output, what it was made from and the hash of what was made.
_STATE = "_pipeline.json"
_STATE_VERSION = 1
_NOT_AFFECTING_RESULTS = ("jobs", "scheduler")


def run(
    pipeline: StrPath,
    output: StrPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Path]:
    """Run a TOML pipeline into the folder `output` (by default `runs/NAME`), and return each stage's output."""
    output_path(output or checked_path(pipeline))
    folder = Path(output or Path("runs", Path(pipeline).stem))
    stages = read_plan(Path(pipeline), folder, settings or {})
    return run_stages(stages, folder, force=force, jobs=jobs, scheduler=scheduler)


def run_stages(stages: Sequence[Stage], folder: Path, *, force: bool = False, **execution: Any) -> dict[str, Path]:
    state = _read_state(folder, stages)
    for number, stage in enumerate(stages, 1):
        heading = f"[{number}/{len(stages)}] {stage.name}"
        made_from = _fingerprint(stage)
        if (
            not force
            and all(path.exists() for path in [stage.output, *stage.by_products])
            and state.get(stage.output.name) == [made_from, content_hash(stage.output)]
        ):
            log.info(f"{heading}: unchanged, skipped")
            continue
        log.info(heading)
        started = time.monotonic()
        _save_state(folder, state, stage, None)
        try:
            _run_stage(stage, execution)
        except GedprepError as error:
            raise GedprepError(f"stage {stage.name}: {error}") from None
        _save_state(folder, state, stage, [made_from, content_hash(stage.output)])
        log.info(f"  took {time.monotonic() - started:,.1f} s")
    return {stage.name: stage.output for stage in stages}


def printed_report(output: Path) -> Path:
    """Where a reporting stage's result stands as text, beside its JSON."""
    return output.with_name(f"{output.name.removesuffix(REPORT)}.txt")


def _run_stage(stage: Stage, execution: dict[str, Any]) -> None:
    accepted = parameters_of(stage.run)
    arguments = stage.arguments | {name: value for name, value in execution.items() if name in accepted and value}
    if KINDS[stage.run].suffix != REPORT:
        function_of(stage.run)(output=stage.output, **arguments)
        return
    result = function_of(stage.run)(**arguments)
    texts = {printed_report(stage.output): render(stage.run, result), stage.output: json.dumps(result, indent=2)}
    for path, text in texts.items():
        with atomic_output(path) as draft:
            draft.write_text(text + "\n", encoding="utf-8")


def _fingerprint(stage: Stage) -> str:
    arguments = {name: value for name, value in stage.arguments.items() if name not in _NOT_AFFECTING_RESULTS}
    facts: list[Any] = [VERSION, stage.run, arguments, list(map(content_hash, stage.inputs))]
    # Times taken from another aligner do not depend on the audio, and the table may name none.
    if KINDS[stage.run].extra == "speech" and "timings" not in arguments:
        from gedprep.speech.recordings import locate_audio

        facts.append(locate_audio(open_table(arguments["table"]), arguments.get("audio_root"))[1])
    if stage.run == "transcribe":
        from gedprep.speech.asr.sources import sources_identity

        # A fault changes the fingerprint too, so the stage runs and reports it.
        with suppress(GedprepError):
            facts.append(sources_identity(arguments["audio"], arguments.get("columns"), arguments.get("encoding")))
    return fingerprint(facts)


def _read_state(folder: Path, stages: Sequence[Stage]) -> dict[str, Any]:
    """Also refuses to replace a file that no pipeline made."""
    if folder.exists() and not folder.is_dir():
        raise GedprepError(f"{folder} is a file; a pipeline writes a folder")
    try:
        state = dict(json.loads((folder / _STATE).read_text(encoding="utf-8"))["outputs"])
    except FileNotFoundError:
        state = {}
    except (ValueError, KeyError, TypeError):
        raise input_error(
            folder / _STATE, None, "this record of earlier runs is damaged; choose a new output"
        ) from None
    for stage in stages:
        reports = [printed_report(stage.output)] * (KINDS[stage.run].suffix == REPORT)
        for path in [stage.output, *reports, *stage.by_products]:
            if path.exists() and stage.output.name not in state:
                raise GedprepError(f"{path} exists and no pipeline made it; remove it or choose another output")
    return state


def _save_state(folder: Path, state: dict[str, Any], stage: Stage, record: list[str] | None) -> None:
    state[stage.output.name] = record
    with atomic_output(folder / _STATE) as draft:
        draft.write_text(json.dumps({"format_version": _STATE_VERSION, "outputs": state}, indent=1), encoding="utf-8")
