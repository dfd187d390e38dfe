"""Finds the faults of a recording that would change a model's answer although the movement is the same."""

from ragcn.nn.repair.plan import Repair, find_repair

__all__ = ["Repair", "find_repair"]
