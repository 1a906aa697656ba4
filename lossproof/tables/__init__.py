"""From a CSV, TSV or Parquet file to the arrays of an audit. DuckDB does the parsing."""

from lossproof.tables.dataset import Dataset, Roles, load
from lossproof.tables.sheet import Spelling

__all__ = ["Dataset", "Roles", "Spelling", "load"]
