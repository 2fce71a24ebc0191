"""Batching, workers, progress and resuming, for every stage."""

from gedprep.execution.enricher import Enricher, add_columns, enrich
from gedprep.execution.parts import Workspace, workspace
from gedprep.execution.workers import Worker, parallel_map

__all__ = ["Enricher", "Worker", "Workspace", "add_columns", "enrich", "parallel_map", "workspace"]
