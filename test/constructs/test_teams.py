"""A team never hangs, holds back a member that runs ahead, and sends no more than it must."""

import pytest
from support import MAPS, peak_memory, plain_build_only, run
from traffic import traffic

EVERY_WAY = [*MAPS[1:], ["--cap-threads", "4", "--cap-processes", "3", "--cap-seed", "1"]]


def ring(members, steps):
    return str(sum(range(members)) * 2**steps % 1000003)


@pytest.mark.parametrize("options", EVERY_WAY, ids=" ".join)
@pytest.mark.parametrize("case, text", [("fail", "the check failed"), ("cancel", "cancelled"),
                                        ("counts", "the members of this team disagree"),
                                        ("kinds", "the members of this team disagree"),
                                        ("sources", "the members of this team disagree")])
def test_waiting_members_are_freed_and_the_next_call_works(built, case, text, options):
    failure, result = run(built("teams"), case, 7, 40, *options, timeout=30).stdout.splitlines()
    assert failure.startswith(text) and result == ring(7, 40)


@pytest.mark.parametrize("seed", range(12))
def test_a_part_for_members_that_have_ended_fails_the_call(built, seed):
    done = run(built("teams"), "counts", 3, 1, "--cap-threads", 3, "--cap-seed", seed, timeout=30)
    assert done.stdout.startswith("the members of this team disagree")


def test_an_ordered_allreduce_has_the_same_bits_under_every_map(built):
    ways = [*EVERY_WAY, *(["--cap-threads", n, "--cap-processes", n] for n in (1, 5, 6, 7))]
    assert len({run(built("teams"), "sums", 23, 3, *options).stdout for options in ways}) == 1


@plain_build_only
@pytest.mark.parametrize("processes", [1, 2])
def test_a_member_that_runs_ahead_is_held_back(built, processes):
    done, peak = peak_memory(built("teams"), "ahead", 2, 400, "--cap-threads", 2, "--cap-processes", processes)
    assert done.stdout == "0\n" and peak < 64


@plain_build_only
def test_ten_thousand_members_send_what_their_processes_need(built):
    done, (tokens, _) = traffic(built("teams"), "ring", 10000, 200, "--cap-threads", 16, "--cap-processes", 16)
    assert done.stdout.strip() == ring(10000, 200) and tokens < 2 * 10000 + 16 * 200 * 2


@plain_build_only
def test_an_allreduce_in_64_processes_takes_a_logarithm_of_messages(built):
    counts = [traffic(built("teams"), "sums", 64, steps, "--cap-threads", 64, "--cap-processes", 64)[1][0]
              for steps in (10, 50)]
    # Round k of an ordered one carries one block, since the members lie in order.
    assert (counts[1] - counts[0]) / 40 / 64 < 6 * 1.2
