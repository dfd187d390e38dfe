"""The kinds of model that can be explained, under the names that `ragcn.attribution` offers."""

from ragcn.models.kinds import Model
from ragcn.models.wrapped.custom import CustomModel, Ensemble

__all__ = ["CustomModel", "Ensemble", "Model"]
