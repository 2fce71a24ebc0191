"""The one table that every stage reads and writes."""

from gedprep.table.provenance import Step
from gedprep.table.reading import Table, TableSource, open_table
from gedprep.table.selection import Selection
from gedprep.table.writing import check_table_output, write_table

__all__ = ["Selection", "Step", "Table", "TableSource", "check_table_output", "open_table", "write_table"]
