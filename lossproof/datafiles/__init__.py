"""From a CSV, TSV or Parquet file to the arrays of an audit. DuckDB does the parsing."""

from lossproof.datafiles.dataset import Dataset, Roles, load
from lossproof.datafiles.sheet import Spelling

__all__ = ["Dataset", "Roles", "Spelling", "load"]
