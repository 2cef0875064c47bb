"""The runtime's threads do not show in the program's functions."""

import resource

import pytest
from support import not_under_tsan, plain_build_only, run

PLACES = [["--cap-threads", "2"], ["--cap-threads", "2", "--cap-processes", "2"]]
MIB = 1 << 20


def limits(**values):
    def apply():
        for name, value in values.items():
            which = getattr(resource, f"RLIMIT_{name.upper()}")
            resource.setrlimit(which, (value, resource.getrlimit(which)[1]))
    return apply


@pytest.mark.parametrize("options", PLACES, ids=" ".join)
def test_a_leafs_commands_start_with_no_signal_blocked(built, options):
    assert run(built("surroundings"), "commands", *options).stdout.split() == ["0"] * 4


@not_under_tsan
@pytest.mark.parametrize("options", PLACES, ids=" ".join)
def test_a_signal_that_main_blocks_is_left_for_it(built, options):
    assert run(built("surroundings"), "signal", *options).stdout == "awaited\n"


@plain_build_only
@pytest.mark.skipif(resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY, reason="stacks are limited")
@pytest.mark.parametrize("options", PLACES, ids=" ".join)
@pytest.mark.parametrize("stack, depth", [(8 * MIB, 6), (64 * MIB, 30), (resource.RLIM_INFINITY, 30), (1 << 42, 30)])
def test_a_larger_limit_never_gives_a_smaller_stack(built, options, stack, depth):
    assert run(built("surroundings"), "stack", depth, *options, preexec_fn=limits(stack=stack)).stdout == f"{depth}\n"


@plain_build_only
@pytest.mark.parametrize("threads", [32, 200])
def test_threads_leave_room_in_a_limited_address_space(built, threads):
    done = run(built("surroundings"), "crowd", "--cap-threads", threads, preexec_fn=limits(**{"as": 1000000 << 10}))
    assert done.stdout == "400\nroom\n"
