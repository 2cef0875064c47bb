"""`parallel for` gives what a plain loop gives, under every map and through losses."""

import pytest
from support import MAPS, run
from traffic import traffic

SEEDED = ["--cap-threads", "4", "--cap-processes", "3", "--cap-seed", "1"]
EVERY_WAY = [*MAPS, ["--cap-threads", "2"], ["--cap-processes", "2", "--cap-transport", "tcp"], SEEDED]


@pytest.mark.parametrize("options", [*EVERY_WAY, [*SEEDED, "--cap-lose", "100"]], ids=" ".join)
def test_random_loops_agree_with_plain_ones(built, options):
    assert run(built("loops"), "random", 60, *options).stdout == "0 wrong\n"


@pytest.mark.parametrize("callers", [1, 3])
@pytest.mark.parametrize("options", [["--cap-threads", "2"], *MAPS[:3]], ids=" ".join)
def test_short_loops_sum_and_fail_rightly(built, options, callers):
    assert run(built("loops"), "short", callers, *options).stdout == "0 wrong\n"


@pytest.mark.parametrize("count", [1, 1000, 100003])
def test_an_ordered_loop_has_the_same_bits_under_every_map(built, count):
    assert len({run(built("loops"), "bits", count, *options).stdout for options in EVERY_WAY}) == 1


def test_a_section_without_the_index_crosses_once(built):
    done, (tokens, size) = traffic(built("loops"), "constant", "--cap-processes", 2, "--cap-threads", 2)
    assert done.stdout == "0 wrong\n" and tokens > 4 and size < 1.1e6


def test_a_section_that_moves_down_fails_before_it_is_copied(built):
    done = run(built("loops"), "backwards", *SEEDED, status=1)
    assert "the section of values has a negative length, or moves down" in done.stderr
