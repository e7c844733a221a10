"""What `n_jobs` means."""

import os


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one, -1 is every core, -2 all but one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return 1 if n_jobs is None else n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)
