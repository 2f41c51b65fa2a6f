"""Where models run, and in what precision."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch


@cache
def device() -> torch.device:
    """The GPU (CUDA or Apple's) if there is one, and otherwise the processor."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@cache
def precision() -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively. Emulated, it is slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def fast_products() -> torch.autocast:
    """A block whose matrix products run in `precision()`, while sums and weights stay float32."""
    if precision() == torch.float32:
        return torch.autocast("cpu", enabled=False)
    return torch.autocast(device().type, precision())


@cache
def tune_memory() -> None:
    """Have this process keep the memory that it will use again, and no other."""
    # oneDNN and torch's wrapper of it each keep the kernels of 1,024 shapes. Unpadded batches
    # seldom repeat a shape, so those would grow to gigabytes that are never used.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")
    # glibc returns each large block to the system, and faulting the pages back in can take as long
    # as the arithmetic done on them. So it is to keep up to a gigabyte.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # as in malloc.h
        for setting in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(setting, 2**30)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """A block with repeatable torch randomness, which leaves the caller's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield
