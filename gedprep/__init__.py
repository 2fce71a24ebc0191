"""Prepare data for grammatical error detection, and train and score detectors.

The names in ``__all__`` are the public interface; every submodule is private. Each is imported on first use, so that
``import gedprep`` loads neither spaCy nor torch.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from gedprep._version import VERSION
from gedprep.core.errors import GedprepError

if TYPE_CHECKING:
    from gedprep.collect.exporting import collect_export as collect_export
    from gedprep.collect.server import collect_serve as collect_serve
    from gedprep.collect.status import collect_status as collect_status
    from gedprep.corpora.auditing.stage import audit as audit
    from gedprep.corpora.combining import combine as combine
    from gedprep.corpora.corrupting.stage import corrupt as corrupt
    from gedprep.corpora.splitting.stage import split as split
    from gedprep.corpora.voting import vote as vote
    from gedprep.detect.complexity import enrich_complexity as enrich_complexity
    from gedprep.detect.exporting.stage import export_model as export_model
    from gedprep.detect.loading import load_detector as load_detector
    from gedprep.detect.prediction import predict as predict
    from gedprep.detect.training.stage import train as train
    from gedprep.enrich.arpa import build_lm as build_lm
    from gedprep.enrich.counting import count as count
    from gedprep.enrich.ngrams import enrich_ngrams as enrich_ngrams
    from gedprep.enrich.plugins import enrich_with as enrich_with
    from gedprep.enrich.syntax import enrich_syntax as enrich_syntax
    from gedprep.execution import Enricher as Enricher
    from gedprep.formats.exporting import export as export
    from gedprep.formats.readers.plugins import Reader as Reader
    from gedprep.labelling.annotator import Annotation as Annotation
    from gedprep.labelling.annotator import Annotator as Annotator
    from gedprep.labelling.inspection import inspect as inspect
    from gedprep.labelling.stage import label as label
    from gedprep.recipes.demo import demo as demo
    from gedprep.recipes.experiments import experiment as experiment
    from gedprep.recipes.runner import run as run
    from gedprep.report.statistics import stats as stats
    from gedprep.report.terminal import show as show
    from gedprep.report.writing import write_report as write_report
    from gedprep.scoring.comparison import compare as compare
    from gedprep.scoring.evaluation import evaluate as evaluate
    from gedprep.serving.checking import check as check
    from gedprep.serving.server import serve as serve
    from gedprep.speech.prosody import enrich_prosody as enrich_prosody
    from gedprep.speech.timing import enrich_timing as enrich_timing
    from gedprep.speech.transcribing import transcribe as transcribe
    from gedprep.table import Table as Table
    from gedprep.table import open_table as open_table
    from gedprep.transcripts.comparison import compare_transcripts as compare_transcripts
    from gedprep.transcripts.merging import merge_transcripts as merge_transcripts
    from gedprep.transcripts.transfer import transfer as transfer

__version__ = VERSION

_MODULE_OF = {
    "Table": "table",
    "open_table": "table",
    "Annotator": "labelling.annotator",
    "Annotation": "labelling.annotator",
    "Reader": "formats.readers.plugins",
    "Enricher": "execution",
    "enrich_with": "enrich.plugins",
    "label": "labelling.stage",
    "split": "corpora.splitting.stage",
    "export": "formats.exporting",
    "run": "recipes.runner",
    "demo": "recipes.demo",
    "count": "enrich.counting",
    "build_lm": "enrich.arpa",
    "enrich_syntax": "enrich.syntax",
    "enrich_ngrams": "enrich.ngrams",
    "enrich_complexity": "detect.complexity",
    "enrich_timing": "speech.timing",
    "enrich_prosody": "speech.prosody",
    "stats": "report.statistics",
    "show": "report.terminal",
    "write_report": "report.writing",
    "train": "detect.training.stage",
    "predict": "detect.prediction",
    "evaluate": "scoring.evaluation",
    "experiment": "recipes.experiments",
    "merge_transcripts": "transcripts.merging",
    "compare_transcripts": "transcripts.comparison",
    "combine": "corpora.combining",
    "corrupt": "corpora.corrupting.stage",
    "vote": "corpora.voting",
    "audit": "corpora.auditing.stage",
    "compare": "scoring.comparison",
    "transcribe": "speech.transcribing",
    "transfer": "transcripts.transfer",
    "load_detector": "detect.loading",
    "check": "serving.checking",
    "serve": "serving.server",
    "export_model": "detect.exporting.stage",
    "inspect": "labelling.inspection",
    "collect_serve": "collect.server",
    "collect_status": "collect.status",
    "collect_export": "collect.exporting",
}

__all__ = ["GedprepError"]
__all__.extend(_MODULE_OF)


# Hidden from type checkers, which would otherwise accept any name at all.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'gedprep' has no attribute {name!r}")
        from gedprep.core.remote.boundary import takes_addresses

        member = pkgutil.resolve_name(f"gedprep.{_MODULE_OF[name]}:{name}")
        if not isinstance(member, type):
            member = takes_addresses(member)
            # Where pickle looks for it.
            member.__module__ = __name__
        return member


def __dir__() -> list[str]:
    return sorted(__all__)
