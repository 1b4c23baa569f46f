"""Timing and printing that every comparison shares."""

import time
from collections.abc import Callable, Mapping


def best_time(work: Callable[[], object], repeats: int = 7) -> float:
    """The fastest of several calls, so that compilation and caches do not count against a peer."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    # A BLAS library's idle threads spin for a while, and would slow whatever is timed next.
    time.sleep(0.5)
    return min(times)


def duration(seconds: float) -> str:
    factor, unit = next(
        pair for pair in [(1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns")] if seconds * pair[0] >= 1 or pair[1] == "ns"
    )
    return f"{seconds * factor:.3g} {unit}"


def compare(work: str, ours: float, peers: Mapping[str, float]) -> None:
    peer = min(peers, key=lambda name: peers[name])
    print(f"| {work} | {duration(ours)} | {peer} | {duration(peers[peer])} | {peers[peer] / ours:.3g}× |", flush=True)


def note(work: str, ours: str) -> None:
    print(f"| {work} | {ours} | | | |", flush=True)
