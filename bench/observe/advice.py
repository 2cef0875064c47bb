"""Whether each piece of the report's advice makes its example faster."""

from functools import partial

from harness import Bench, benchmark, check, first_cpus

from .reading import report_of

ONE_SIDED = 'configuration { processes: A ("user", cpus = "%d"); B ("localhost", cpus = "%d"); threads: %s };'

# What the report should say; the settings of subject.pc that earn it; and those that follow the advice.
CASES = [
    ("move more of that work into operations", "jobs=20 compute=1000 serial=60000", "compute=4000 serial=0"),
    ("keep more of those under way", "jobs=20 defer=4000 window=1", "window=8"),
    ("try [*], or flow_control", "jobs=60 compute=200 heavy=10 period=2 in-turn=1", "in-turn=0"),
    ("try smaller parts", "jobs=4 compute=2000 heavy=37 period=4", "jobs=40 heavy=1"),
    ("give the members equal shares", "team=1 jobs=2 rounds=20 compute=400 heavy=9 period=2", "compute=2000 heavy=1"),
    ("move work from it into a leaf", "jobs=40 merge=2000", "merge=0 compute=2000"),
    ("give it more threads", "jobs=30 wash=3000 sleep=2000", "washers=3"),
    ("move threads out of it", "jobs=40 compute=2000 in-turn=1 --cap-config=one-sided.cnf", "--cap-config=even.cnf"),
    ("put more work in each token", "jobs=200000", "jobs=2000 compute=5"),
    ("split that work into more parts", "rounds=20 jobs=1 compute=4000 --cap-threads=1",
     "jobs=4 compute=1000 --cap-threads=2"),
    ("would overlap the waits", "jobs=40 sleep=4000", "--cap-threads=8"),
    ("try more threads", "jobs=40 compute=2000 --cap-threads=1", "--cap-threads=2"),
    ("keep more parts under way", "jobs=40 sleep=2000 window=1 in-turn=1 --cap-threads=4", "window=8"),
]


@benchmark
def advice(bench: Bench) -> None:
    """For each cause, the report gives the advice that is meant for it, and following that is faster."""
    cpus = first_cpus(2)
    for name, threads in [("one-sided", '"Worker[*]" (B);'), ("even", '"Worker[*]" (A, B);')]:
        (bench.scratch / f"{name}.cnf").write_text(ONE_SIDED % (cpus[0], cpus[-1], threads))

    def milliseconds(settings: str, said: list[str]) -> float:
        report = report_of(bench, bench.program("bench/observe/subject"), "--cap-threads=2", *settings.split(),
                           cpus=cpus)
        said.append(report["bottleneck"])
        return float(report["duration"]) / 1e6

    for words, before, after in CASES:
        said: list[str] = []
        bench.compare(f'"{words}"', "ms", {"followed": partial(milliseconds, f"{before} {after}", [])},
                      {"the example": partial(milliseconds, before, said)}, at_least=1.15)
        if said and not bench.quick:
            check(2 * sum(words in each for each in said) > len(said), f"the report said: {said[0]}")
