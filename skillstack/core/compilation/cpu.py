"""A trace as a shared library, which AOTInductor builds once and the user's cache keeps."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
from filelock import FileLock
from platformdirs import user_cache_path
from torch import Tensor

from skillstack.core.compilation.products import has_onednn
from skillstack.core.compilation.tracing import Trace, Untraceable, as_function

OPTIONS = {
    "fallback_random": True,  # PyTorch's own random stream, which a checkpoint holds
    "cpp.threads": 1,
    "cpp.enable_floating_point_contract_flag": "fast",  # multiply and add in one instruction
    "aot_inductor.compile_wrapper_opt_level": "O0",  # it only calls kernels, and builds sooner
}
LIBRARY, MOST_KEPT = "update.so", 200


def has_compiler() -> bool:
    usual = {"linux": "g++", "darwin": "clang++"}.get(sys.platform)
    return usual is not None and shutil.which(os.environ.get("CXX", usual)) is not None


def build(traced: Trace, announce: Callable[[], None]) -> Callable[[list[Tensor]], list[Tensor]]:
    """announce: called if the cache does not have it yet."""
    layouts = [(x.shape, x.stride(), str(x.dtype).removeprefix("torch.")) for x in traced.inputs]
    job = json.dumps({"source": traced.source, "layouts": layouts, "options": OPTIONS})
    machine = torch.__version__, platform.platform(), sorted(torch.cpu.get_capabilities().items())
    folder = user_cache_path("skillstack") / "compiled"
    entry = folder / hashlib.sha256(f"{machine}{job}".encode()).hexdigest()[:32]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_suffix(".lock")):  # seeds that start together compile once
            if not entry.exists():
                announce()
                _compile_into(entry, job)
                _forget_oldest(folder)
            entry.touch()
            return torch._C._aoti.AOTIModelContainerRunnerCpu(str(entry / LIBRARY), 1).run
    except (OSError, RuntimeError) as error:
        raise Untraceable(f"{entry} cannot be written or loaded ({error})") from error


def _compile_into(entry: Path, job: str) -> None:
    """In another process, which takes the compiler's memory with it, and which Ctrl-C spares."""
    with tempfile.TemporaryDirectory(dir=entry.parent, prefix=".") as scratch:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, scratch],
            input=job,
            capture_output=True,
            text=True,
            start_new_session=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        if done.returncode:
            (log := entry.with_suffix(".log")).write_text(done.stderr)
            raise Untraceable(f"the compiler failed, as {log} shows")
        Path(scratch, "built").rename(entry)


def _forget_oldest(folder: Path) -> None:
    entries = sorted(folder.glob(f"[!.]*/{LIBRARY}"), key=lambda x: x.parent.stat().st_mtime)
    for library in entries[:-MOST_KEPT]:
        shutil.rmtree(library.parent, ignore_errors=True)


def _compile(scratch: Path, source: str, layouts: list, options: dict) -> None:
    from torch._inductor import aot_compile
    from torch.fx.experimental.proxy_tensor import make_fx

    torch.set_num_threads(1)
    if has_onednn():
        _allow_changing_weights()
    inputs = [torch.empty_strided(*each, dtype=getattr(torch, dtype)) for *each, dtype in layouts]
    function = as_function(source)
    with torch.no_grad():
        graph = make_fx(lambda *given: tuple(function(*given)), tracing_mode="fake")(*inputs)
        options |= {"aot_inductor.output_path": str(scratch / LIBRARY)}
        aot_compile(graph, tuple(inputs), options=options)
    (built := scratch / "built").mkdir()
    (scratch / LIBRARY).rename(built / LIBRARY)
    for operators in scratch.glob("*.wrapper.json"):  # those that it calls back into PyTorch for
        operators.rename((built / LIBRARY).with_suffix(".json"))


def _allow_changing_weights() -> None:
    """Inductor calls oneDNN's product only with constant weights, as for inference."""
    from torch._inductor import ir, lowering, mkldnn_ir

    torch.backends.mkldnn.enabled = False  # type: ignore[assignment]  # nor may it merge a sum in

    @lowering.register_lowering(torch.ops.mkldnn._linear_pointwise.default)
    def product(*arguments: object) -> object:
        return ir.TensorBox.create(mkldnn_ir.LinearUnary.create(*arguments))


if __name__ == "__main__":
    _compile(Path(sys.argv[1]), **json.load(sys.stdin))
