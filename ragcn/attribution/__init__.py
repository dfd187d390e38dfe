"""Why a model decided as it did."""

from ragcn.attribution.cam import cam as explain
from ragcn.attribution.explanation import Explanation

__all__ = ["Explanation", "explain"]
