"""Tactics: ways to prove a claim that the normal form leaves open."""
