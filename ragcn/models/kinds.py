"""The kinds of model that there are. This is the only place that tells them apart."""

from ragcn.core.errors import RagcnError
from ragcn.models.interface import Adapter
from ragcn.models.native.adapter import NativeAdapter
from ragcn.models.wrapped.adapter import WrappedAdapter
from ragcn.models.wrapped.custom import CustomModel, Ensemble
from ragcn.nn.model import RAGCN

Model = RAGCN | CustomModel | Ensemble


def adapt(model: object) -> Adapter:
    """Put any model behind the one interface.

    Args:
        model: An RA-GCN, a `CustomModel` or an `Ensemble`.

    Returns:
        Its adapter, which is cheap to make and shares the model's weights.
    """
    if isinstance(model, RAGCN):
        return NativeAdapter(model)
    if isinstance(model, CustomModel | Ensemble):
        return WrappedAdapter(model)
    raise RagcnError(
        f"The first argument must be a model, not {type(model).__name__}. Open one with ragcn.load_model, "
        "or wrap your own network in ragcn.attribution.CustomModel."
    )
