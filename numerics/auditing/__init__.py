"""Test the assumptions behind least squares on a data set. `procedure.py` is the place to start."""

from numerics.auditing.procedure import audit
from numerics.auditing.result import Audit, AuditFinding, FindingStatus, Plot

__all__ = ["Audit", "AuditFinding", "FindingStatus", "Plot", "audit"]
