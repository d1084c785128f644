"""A second device without a GPU: tensors that say they are on `meta`, but hold real values.

As CUDA would, it refuses to mix them with the CPU's. It also notes each read back to the host.
"""

import traceback

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
aten = torch.ops.aten
# A shape or a Python number that depends on the data.
READING = {aten._local_scalar_dense, aten.nonzero, aten.equal, aten._unique2, aten._linalg_eigh}
READING |= {aten.normal}  # which checks its deviations
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=DEVICE, **layout
        )
        tensor.on_host = values
        return tensor

    def __repr__(self):
        return f"OnDevice({self.on_host})"

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        raise RuntimeError("These tensors work only inside SecondDevice().")


class SecondDevice(TorchDispatchMode):
    """`reads` lists the line of skillstack that caused each read back."""

    def __init__(self):
        super().__init__()
        self.reads = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        remote = [each for each in tensors if isinstance(each, OnDevice)]
        target = kwargs.get("device")
        if not remote and target != DEVICE:
            return function(*args, **kwargs)
        operation = function.overloadpacket
        leaves = (target not in (None, DEVICE)) or (operation is aten.copy_ and args[0].is_cpu)
        by_mask = operation in INDEXING and any(
            x.dtype == torch.bool for x in args[1] if x is not None
        )
        if leaves or by_mask or operation in READING:
            own = [each for each in traceback.extract_stack() if "/skillstack/" in each.filename]
            self.reads += [f"{each.name}: {each.line}" for each in own[-1:]]
        may_mix = operation is aten.copy_ or (operation in INDEXING and not args[0].is_cpu)
        if remote and not may_mix and any(each.is_cpu and each.ndim for each in tensors):
            raise RuntimeError(f"{function} was given tensors on two devices.")

        if target == DEVICE:
            kwargs["device"] = torch.device("cpu")
        inner_args, inner_kwargs = tree_map_only(OnDevice, lambda x: x.on_host, (args, kwargs))
        result = function(*inner_args, **inner_kwargs)
        if function._schema.is_mutable:
            return result if result is None else kwargs.get("out", args[0])
        return result if leaves else tree_map_only(torch.Tensor, OnDevice, result)
