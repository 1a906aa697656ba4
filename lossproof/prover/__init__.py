"""The search for proofs. It is not trusted: a fault here can lose a proof but not forge one."""

from lossproof.prover.plan import SearchResult, search, unmet_conditions

__all__ = ["SearchResult", "search", "unmet_conditions"]
