"""The search for proofs. It is not trusted: a fault here can lose a proof but not forge one."""

from lossproof.search.attempts import Outcome, search

__all__ = ["Outcome", "search"]
