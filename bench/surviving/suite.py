"""What `retry` costs with no loss, and how soon work goes on after one."""

from functools import partial

from harness import Bench, benchmark
from runtime.contenders import Contender, steps_for
from team.suite import CELLS, ours, step_us


def farm(bench: Bench, mode: str) -> Contender:
    return Contender([bench.program("bench/surviving/farm"), "--cap-processes", 2, "--cap-threads", 2, mode])


@benchmark
def farm_cost(bench: Bench) -> None:
    """A farm of 100 µs tasks in two processes, with and without `retry`."""
    count, steps = bench.size(10_000, quick=50), steps_for(bench, 100_000)
    bench.compare("Time a task", "ns", {"retry": partial(farm(bench, "retry").token_ns, count, steps)},
                  {"without": partial(farm(bench, "plain").token_ns, count, steps)}, at_most=1.03)


@benchmark
def team_cost(bench: Bench) -> None:
    """The rod in two processes, for long enough to be saved, with and without `retry`."""
    steps, sums = bench.size(1_200_000, quick=50), list[str]()
    bench.compare("Time a step", "µs", {"retry": partial(step_us, "retry", steps, CELLS, sums, ours(bench, 2))},
                  {"without": partial(step_us, "exchange", steps, CELLS, sums, ours(bench, 2))}, at_most=1.05, rounds=3)


@benchmark
def recovery(bench: Bench) -> None:
    """The longest time without a result after the process of a farm's only worker is killed."""
    def pause() -> float:
        return int(farm(bench, "kill").run(900, steps_for(bench, 100_000)).output.split()[1]) / 1e9

    bench.report("Pause", "s", {"after SIGKILL": pause}, at_most=0.2)
