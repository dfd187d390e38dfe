"""The kinds of model that can be explained, under the names that `ragcn.attribution` offers."""

from ragcn.models.wrapped import CustomModel, Model

__all__ = ["CustomModel", "Model"]
