"""From a CSV, TSV or Parquet file to the arrays of an audit. DuckDB does the parsing."""

from lossproof.datafiles.dataset import ColumnRoles, Dataset, load
from lossproof.datafiles.sheet import Spelling, display_name

__all__ = ["ColumnRoles", "Dataset", "Spelling", "display_name", "load"]
