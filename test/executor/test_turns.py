"""Work does not wait for a busy thread, or under --cap-seed for a ticket, while it could go on."""

import pytest
from support import run


@pytest.mark.parametrize("processes", [1, 2])
@pytest.mark.parametrize("busy", [0, 1])
def test_any_thread_means_one_that_is_free(built, tmp_path, busy, processes):
    options = ["--cap-threads", 2, "--cap-processes", processes]
    assert run(built("turns"), "busy", busy, tmp_path / "sign", *options, timeout=60).stdout == "done\n"


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_seeded_run_does_not_await_a_ticket_that_a_leaf_will_resume(built, seed):
    # Awaiting them would take minutes.
    assert run(built("turns"), "handshakes", "--cap-seed", seed, timeout=20).stdout == "done\n"


def test_when_other_threads_resume_tickets_does_not_change_a_seeds_order(built):
    orders = [{run(built("turns"), "outsiders", "--cap-seed", seed).stdout for _ in range(4)} for seed in (1, 2)]
    assert [len(order) for order in orders] == [1, 1] and orders[0] != orders[1]
