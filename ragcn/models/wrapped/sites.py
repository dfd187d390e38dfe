"""Places inside another network at which a tensor can be read or replaced."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

Change = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Operation:
    """The result of one call of a torch function. The last feature map is often no module's output."""

    name: str
    call: int  # how many calls of this function came before it

    def diverting(self, network: nn.Module, change: Change) -> AbstractContextManager[Any]:
        return Operations(lambda site, result: change(result) if site == self else result)


@dataclass(frozen=True)
class ModuleOutput:
    """A named module's output, or the first item if it returns several."""

    name: str

    @contextmanager
    def diverting(self, network: nn.Module, change: Change) -> Iterator[None]:
        def hook(_module: nn.Module, _inputs: object, output: Any) -> Any:
            if isinstance(output, tuple | list) and isinstance(output[0], Tensor):
                return type(output)((change(output[0]), *output[1:]))
            return change(output) if isinstance(output, Tensor) else output

        with network.get_submodule(self.name).register_forward_hook(hook):
            yield


Site = Operation | ModuleOutput


class Operations(TorchFunctionMode):
    """Within the block, each result of a torch function that could be a feature map passes through `visit`."""

    def __init__(self, visit: Callable[[Operation, Tensor], Tensor]) -> None:
        super().__init__()
        self.visit, self.calls = visit, Counter[str]()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if not isinstance(result, Tensor) or result.ndim < 3 or not result.is_floating_point():
            return result
        self.calls[func.__name__] += 1
        return self.visit(Operation(func.__name__, self.calls[func.__name__] - 1), result)
