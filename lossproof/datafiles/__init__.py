"""From a CSV, TSV or Parquet file to the arrays of an audit. DuckDB does the parsing."""

from lossproof.datafiles.dataset import Dataset, Roles, load
from lossproof.datafiles.sheet import Spelling, display_name

__all__ = ["Dataset", "Roles", "Spelling", "display_name", "load"]
