"""Time contestants in turn, and print how they compare."""

from __future__ import annotations

import resource
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


def cpu_seconds() -> float:
    """Return the CPU time of this process and of those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Peer(NamedTuple):
    """A rival. We must be `floor` times as fast. One that does only a `share` of the work has its time scaled up."""

    run: Callable[[], Any]
    floor: float | None = None
    share: float = 1.0
    checked: bool = True
    goal: float | None = None


class Race(NamedTuple):
    """One piece of work. It is done `repeats` times a round."""

    name: str
    ours: Callable[[], Any]
    peers: dict[str, Peer]
    rounds: int = 9
    repeats: int = 1
    clock: Callable[[], float] = cpu_seconds


def run(race: Race) -> bool:
    """Print a row for each peer, and return whether the floors hold."""
    expected = np.ravel(race.ours())
    for name, peer in race.peers.items():
        values = np.ravel(peer.run())
        if peer.checked and not np.allclose(values, expected[: len(values)], atol=1e-5):
            raise SystemExit(f"{race.name}: {name} gives other values.")
    contestants = [race.ours, *(peer.run for peer in race.peers.values())]
    best = [float("inf")] * len(contestants)
    for _ in range(race.rounds):
        for index, contestant in enumerate(contestants):
            start = race.clock()
            for _ in range(race.repeats):
                contestant()
            best[index] = min(best[index], (race.clock() - start) / race.repeats)
    holds = True
    for index, (name, peer) in enumerate(race.peers.items(), start=1):
        ratio = best[index] / peer.share / best[0]
        holds &= ratio >= (peer.floor or 0)
        work = f"{race.name} ({duration(best[0])})" if index == 1 else ""
        floor = "" if peer.floor is None else worded(peer.floor) + ("" if ratio >= peer.floor else " FAILS")
        goal = "" if peer.goal is None else worded(peer.goal) + ("" if ratio >= peer.goal else ", not met")
        print(f"| {work} | {name} | {worded(ratio)} | {floor} | {goal} |", flush=True)
    return holds


def worded(ratio: float) -> str:
    return f"{ratio:.1f}x as fast" if ratio >= 1 else f"{1 / ratio:.1f}x as slow"


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"
