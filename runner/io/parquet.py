"""A Parquet file, or a folder of parts that make one table."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import dataset

from runner.errors import InputError, one_line
from runner.io.compression import Bytes
from runner.io.frames import frame_table
from runner.io.options import ReadOptions
from runner.io.table import Table

BATCH_ROWS = 4096


def read_parquet(name: str, data: Bytes, options: ReadOptions) -> Table:
    try:
        part = dataset.ParquetFileFormat().make_fragment(pa.py_buffer(data))
        return _read_parts(name, [part], part.physical_schema, options)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"dataset.path: {name} is not a Parquet file that can be read ({one_line(error)})."
        ) from error


def read_folder(path: Path, options: ReadOptions) -> Table:
    """Subfolders named like `year=2024` give columns. Names that start with _ or . are skipped."""
    try:
        found = dataset.dataset(path, format="parquet", partitioning="hive")
        parts = sorted(found.get_fragments(), key=_part_order)
        schemas = [found.schema, *(part.physical_schema for part in parts)]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        table = _read_parts(path.resolve().name, parts, schema, options)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"dataset.path: {path} is a folder, but not one of matching Parquet parts. "
            "Name the table in it."
        ) from error
    return replace(table, notes=(f"Read {len(parts):,} Parquet parts as one table.",))


def _part_order(part: Any) -> str:
    """Puts part-2 before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.path)


def _read_parts(name: str, parts: list[Any], schema: Any, options: ReadOptions) -> Table:
    n_rows = sum(part.metadata.num_rows for part in parts)
    stored = sum(group.total_byte_size for part in parts for group in part.row_groups)
    options.check_size(name, max(stored, n_rows * len(schema) * 8))
    # Repeated text is stored once, so only reading shows its full size.
    batches, size = [], 0
    for part in parts:
        for batch in part.to_batches(schema=schema, batch_size=BATCH_ROWS, use_threads=False):
            batches.append(batch)
            size += batch.nbytes
            options.check_size(name, size)
    frame = pa.Table.from_batches(batches, schema).to_pandas(use_threads=False)
    index = [label for label in frame.index.names if label and label not in frame.columns]
    return frame_table(name, frame.reset_index(index) if index else frame, options)
