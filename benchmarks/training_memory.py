"""Peak memory of an epoch on a table, and on ten copies of it.

    python benchmarks/training_memory.py TABLE [TRAIN'S FLAGS...]

Without flags the network is the smallest that trains, so that the rows' share of the memory is as large as it can be.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

import gedprep

SIZES = ("word_size", "character_size", "character_lstm_size", "character_output_size", "lstm_size", "hidden_size")
SMALLEST = ["--preset=rei2017", "--set=lm_weight=0", "--set=batch_size=512", *(f"--set={name}=4" for name in SIZES)]


def main(table: str, *flags: str) -> None:
    rows, peaks = gedprep.open_table(table).to_arrow(), []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            with pq.ParquetWriter(path := Path(scratch, "t.parquet"), rows.schema) as writer:
                for copy in range(copies):
                    own = rows
                    for name in {"id", "document"}.intersection(rows.column_names):
                        renamed = pc.binary_join_element_wise(str(copy), rows[name], "/")
                        own = own.set_column(rows.column_names.index(name), name, renamed)
                    writer.write_table(own, 4096)
            train = ["train", path, "-o", Path(scratch, "model"), "--set=epochs=1", *(flags or SMALLEST)]
            process = subprocess.Popen([sys.executable, "-m", "gedprep", *train], stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("training failed; run the same flags with `gedprep train` to see why")
        peaks.append(usage.ru_maxrss / 1024)
        print(
            f"{copies * len(rows):9,} rows: {peaks[-1]:5.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} CPU s",
            flush=True,
        )
    print(f"ratio: {peaks[1] / peaks[0]:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
