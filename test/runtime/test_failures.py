"""A failure reaches its call's `else` with the cause and the place, and frees everything (the ASan build checks)."""

import re

import pytest
from support import run

THREE = ["--cap-processes", "3"]
LATER_CALL = "4950"

FAILURES = {
    "window": r"flow_control\(0\) leaves no room.* \| Top, in TopT::Window, at .*failures.pc:\d+",
    "here": r"`here` names no thread.* \| Top, in TopT::Nowhere, at ",
    "index": r"there is no thread Worker\[-1\]: the index of Worker runs from 0 to 2 \| Top, in TopT::Stray, at ",
    "call index": r"there is no thread Worker\[3\].* \| Top, in the call of WorkerT::Echo, at ",
    "null": r"TopT::Window is given NULL for its ItemT \| ",
    "recycle": r"recycle gave its input as a part.* \| Main, in recycle of TopT::Recycle, at ",
    "member": r"WorkerT::Unbox gave a member of its input as its output.* \| Worker\[1\], in WorkerT::Unbox, at ",
    "bottomless": r"operations are nested too deeply: does TopT::Bottomless call itself without end\? \| ",
    "first": r"first 100% \| Worker\[1\], in WorkerT::Complain, at .*failures.pc:\d+",
    "ticket": r"no %s \| Worker\[1\], in WorkerT::Refuse, at ",
    "read": r"cannot read 4 bytes at offset 0 of file descriptor -1: Bad file descriptor \| Worker\[1\]",
    "fork": r"a forked child cannot `call`",
}

FATAL = {
    "no else": r"failures: first 100%\n    on Worker\[2\], in WorkerT::Complain, at .*failures.pc:\d+\n",
    "self": r"cap_self\(MainT\) is used on the thread Worker\[0\], which is a WorkerT",
    "self outside": r"cap_self\(WorkerT\) is used outside any CAP thread",
    "defer outside": r"cap_defer is used outside a leaf operation",
    "fail outside": r"failures.pc:\d+: lost \(cap_fail outside",
    "share": r"cap_share: 2 elements from element 9999 do not lie within an array of 10000",
    "negative": r"an open array cannot hold \d+ elements of 1 bytes; is the length negative\?",
}


@pytest.mark.parametrize("options", [[], THREE, ["--cap-seed", "5"]], ids=" ".join)
@pytest.mark.parametrize("name", FAILURES)
def test_failure_reaches_else(built, name, options):
    done = run(built("failures"), name, *options)
    failure, later = done.stdout.splitlines()
    assert re.match(FAILURES[name], failure)
    assert (later, done.stderr) == (LATER_CALL, "")


@pytest.mark.parametrize("name", FATAL)
def test_ends_the_program_with_the_cause(built, name):
    done = run(built("failures"), name, status=1, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert re.search(FATAL[name], done.stderr)
    assert done.stdout == ""


@pytest.mark.parametrize("name, options", [("late failure", []), ("late failure", THREE), ("late death", THREE)])
def test_else_waits_for_outstanding_tickets(built, name, options):
    _, finished, later = run(built("failures"), name, *options).stdout.splitlines()
    assert (finished, later) == ("1", LATER_CALL)


@pytest.mark.parametrize("transport", ["auto", "tcp"])
def test_after_a_lost_process_only_calls_that_need_it_fail(built, transport):
    done = run(built("failures"), "death", *THREE, "--cap-transport", transport)
    abandoned, needs_it, later = done.stdout.splitlines()
    assert "SIGKILL" in abandoned and "SIGKILL" in needs_it
    assert later == LATER_CALL
    assert "Sanitizer" not in done.stderr


@pytest.mark.parametrize("transport", ["auto", "tcp"])
def test_concurrent_calls_go_on_through_two_losses(built, transport):
    done = run(built("failures"), "deaths amid calls", *THREE, "--cap-transport", transport)
    assert done.stdout.splitlines() == ["0", LATER_CALL]
