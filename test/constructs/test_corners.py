"""Constructs in places and states that programs seldom reach."""

import pytest
from support import MAPS, run


@pytest.mark.parametrize("options", [*MAPS, ["--cap-seed", "2"]], ids=" ".join)
def test_a_part_of_a_reduction_that_loops_for_ever_is_cancelled(built, options):
    assert run(built("corners"), "endless", *options, timeout=20).stdout == "cancelled\n"


@pytest.mark.parametrize("case, status, words", [("loop", 0, "from the loop"), ("call", 0, "cannot `call`"),
                                                 ("publish", 1, "cap_publish(best) waits for the calls")])
def test_an_expression_that_the_caller_evaluates_is_inside_the_call(built, case, status, words):
    done = run(built("corners"), case, status=status, timeout=20)
    assert words in (done.stderr if status else done.stdout)


def test_a_loop_that_works_in_place_counts_once_through_losses(built):
    for seed in range(1, 13):
        options = ["--cap-threads", 4, "--cap-processes", 2, "--cap-seed", seed, "--cap-lose", 5]
        assert run(built("corners"), "in-place", *options).stdout == "5000\n"
