"""What `n_jobs` means."""


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one, -1 is every core, -2 all but one. A container has only its quota of cores."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    import loky

    return max(1, loky.cpu_count() + 1 + n_jobs)
