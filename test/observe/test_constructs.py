"""Teams, reductions, loops and losses, in the trace and the report."""

import os
import re
from collections import Counter

import pytest

from support import plain_build_only

ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]
PLACES = [["--cap-threads", 4], ["--cap-threads", 4, "--cap-processes", 2], ["--cap-threads", 4, "--cap-seed", 1]]
ON_PATH, DONE_AGAIN = 1, 2


def names_of(places):
    return " ".join(map(str, places))


@pytest.mark.parametrize("places", PLACES, ids=names_of)
def test_the_critical_path_follows_exchanges(reported, constructs, places):
    report = reported("relay", 30000, *places, program=constructs)
    slow = [report["lanes"][span[0]]["name"] for span in sorted(report["spans"], key=lambda span: span[2])
            if span[6] & ON_PATH and span[1] >= 0 and span[5] > 29e6]
    assert sorted(slow) == [f"Worker[{i}]" for i in range(4)]
    assert {"exchange", "allreduce"} <= {function["kind"] for function in report["functions"]}
    assert report["markCounts"]["vote"] == 4


def test_the_trace_has_an_arrow_for_each_exchange(traced, constructs):
    events = traced("relay", 0, *PLACES[1], program=constructs)
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    starts = {event["id"]: tracks[event["tid"]] for event in events if event["ph"] == "s"}
    arrows = Counter((starts[event["id"]], tracks[event["tid"]]) for event in events if event["ph"] == "f")
    assert sum(count >= 4 for ends, count in arrows.items() if "caller" not in ends) == 3
    assert sum(event.get("cat") == "exchange" for event in events) == 2 * 3 * 4


def test_drops_and_leaves_for_every_thread_are_in_the_trace(traced, constructs):
    events = traced("farm", 0, *PLACES[0], program=constructs)
    kinds = Counter((event.get("cat"), event["name"]) for event in events)
    assert (kinds["mark", "drop"], kinds["each", "WorkerT::Wake"], kinds["leaf", "WorkerT::Work"]) == (3, 4, 21)


@plain_build_only
def test_a_team_is_not_told_to_use_flow_control(reported, constructs):
    sentence = reported("uneven", 5000, *PLACES[0], program=constructs)["bottleneck"]
    assert re.match(r"Worker\[2\] was busy .*: the team waited for it", sentence)


@pytest.mark.parametrize("name", ["reduce", "loop"])
@pytest.mark.parametrize("processes", [1, 2])
def test_ranges_are_cut_finer_for_more_threads_and_hosts(reported, constructs, name, processes):
    report = reported(name, 200, "--cap-threads", processes, "--cap-processes", processes, program=constructs,
                      prefix=ONE_CPU)
    assert sum(function["indices"] for function in report["functions"]) == 400
    assert report["path"] - report["pathOutside"] < report["computing"] / 8 and not report["threadCap"]
    outside = report["pathOutside"] * report["duration"] / report["replayed"]
    one, _, _, eight = (proposal["times"][2] - outside for proposal in report["proposals"][:4])
    assert eight < one / 3


def test_a_loss_and_the_work_done_again_are_shown(reported, constructs, tmp_path):
    report = reported("farm", 2000, tmp_path / "fuse", *PLACES[1], program=constructs)
    parts = report["markCounts"]["retry"]
    assert re.fullmatch(rf"A process was lost: process B .*SIGKILL.* {parts} parts? started again, for .* of work\.",
                        report["bottleneck"])
    assert report["isPartial"] and len(report["incidents"]) == 1 and 1 <= parts <= 4
    assert sum(mark[2] == "retry" for mark in report["marks"]) == parts
    again = [span for span in report["spans"] if span[6] & DONE_AGAIN]
    assert 1 <= len(again) <= parts and all(span[2] > report["incidents"][0][0] for span in again)


def test_a_team_that_goes_back_says_how_far(reported, constructs, tmp_path):
    report = reported("uneven", 1000, tmp_path / "fuse", *PLACES[1], program=constructs)
    assert re.search(r"process B .* A team went back, and did .* of its time again", report["bottleneck"])
    assert sum(mark[2] == "rollback" for mark in report["marks"]) == 4


def test_simulated_losses_are_shown_too(traced, constructs):
    events = traced("farm", 0, *PLACES[1], "--cap-seed", 2, "--cap-lose", 1, program=constructs)
    assert [event["name"][:18] for event in events if event["ph"] == "i"] == ["A process was lost"]
    assert any(event.get("args", {}).get("again") for event in events)
