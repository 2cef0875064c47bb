"""The runtime's overhead beside oneTBB, OpenMP, StarPU and Open MPI, and the promises that speed must not cost."""

from . import threads, processes, promises, versions

__all__ = ["threads", "processes", "promises", "versions"]
