"""Prepare data for grammatical error detection, and train and score detectors.

The names in ``__all__`` are the public interface; every submodule is private. Each is imported on first use, so that
``import gedprep`` loads neither spaCy nor torch.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from gedprep._version import VERSION
from gedprep.errors import GedprepError

if TYPE_CHECKING:
    from gedprep.collect.exporting import collect_export as collect_export
    from gedprep.collect.server import collect_serve as collect_serve
    from gedprep.collect.status import collect_status as collect_status
    from gedprep.formats.exporting import export as export
    from gedprep.labelling.stage import label as label
    from gedprep.pipeline.demo import demo as demo
    from gedprep.pipeline.runner import run as run
    from gedprep.report.statistics import stats as stats
    from gedprep.report.terminal import show as show
    from gedprep.report.writing import write_report as write_report
    from gedprep.splitting.stage import split as split
    from gedprep.table import Table as Table
    from gedprep.table import open_table as open_table
    from gedprep.transcripts.comparison import compare_transcripts as compare_transcripts
    from gedprep.transcripts.merging import merge_transcripts as merge_transcripts

__version__ = VERSION

_MODULE_OF = {
    "Table": "table",
    "open_table": "table",
    "label": "labelling.stage",
    "split": "splitting.stage",
    "export": "formats.exporting",
    "run": "pipeline.runner",
    "demo": "pipeline.demo",
    "count": "enrich.counting",
    "enrich_syntax": "enrich.syntax",
    "enrich_ngrams": "enrich.ngrams",
    "enrich_complexity": "enrich.complexity",
    "enrich_timing": "speech.timing",
    "enrich_prosody": "speech.prosody",
    "stats": "report.statistics",
    "show": "report.terminal",
    "write_report": "report.writing",
    "train": "detect.training",
    "predict": "detect.prediction",
    "evaluate": "detect.evaluation",
    "experiment": "detect.experiments",
    "merge_transcripts": "transcripts.merging",
    "compare_transcripts": "transcripts.comparison",
    "collect_serve": "collect.server",
    "collect_status": "collect.status",
    "collect_export": "collect.exporting",
}

__all__ = ["GedprepError"]
__all__.extend(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'gedprep' has no attribute {name!r}")
    return pkgutil.resolve_name(f"gedprep.{_MODULE_OF[name]}:{name}")


def __dir__() -> list[str]:
    return sorted(__all__)
