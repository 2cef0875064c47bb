"""The report's first sentence, on real runs whose cause is known."""

import os
import re
import signal

import pytest

from support import ROOT, compile_program, plain_build_only


@plain_build_only
@pytest.mark.parametrize("arguments, sentence", [
    (["lopsided", 13, 40000], r"Server\[3\] was busy \d+% of the time and the others \d+%: try \[\*\]"),
    (["slow-merge", 4, 100000], r"Main was busy \d+% of the time, mostly in the merge slow_merge"),
    (["serial", 1, 0], r"The program spent \d+% of its time outside any call"),
    (["farm", 1, 0, "--cap-processes", 6], r"Starting and ending the processes took \d+%"),
    (["farm", 4, 50000, "--cap-seed", 1], r"--cap-seed ran one function at a time"),
    (["deferred", 10, 0], r"The calls spent \d+% of their time waiting for leaves .* mostly ServerT::Defer"),
    (["laundry", 20, 20000, "--cap-threads", 8], r"Server\[0\] was busy \d+% of the time and the others 0%"),
    (["laundry", 8, 20000, "--cap-threads", 1], r"The slowest stage was ServerT::Dry on Worker\[\]"),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_the_bottleneck(reported, arguments, sentence):
    report = reported(*arguments)
    assert re.match(sentence, report["bottleneck"]) and not report["isPartial"]


@plain_build_only
def test_spare_threads_in_a_pipeline_are_not_imbalance(reported, tmp_path):
    pipeline = compile_program(tmp_path / "pipeline", ROOT / "examples" / "pipeline.pc")
    sentence = reported(40, "--cap-threads", 6, program=pipeline)["bottleneck"]
    assert sentence.startswith("The slowest stage") and "Dry" not in sentence


@plain_build_only
@pytest.mark.parametrize("threads", [8, 16])
def test_waiting_for_a_cpu_is_not_imbalance(reported, threads):
    for _ in range(4):
        assert "the others" not in reported("in-turn", 64, 2000, "--cap-threads", threads)["bottleneck"]


def test_work_that_is_cut_by_the_threads_predicts_nothing_of_more(reported):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    few, many = (reported("in-turn", parts, 100000 // parts, "--cap-threads", 1, prefix=one_cpu) for parts in (1, 20))
    assert (few["threadCap"], many["threadCap"]) == (1, 0) and "times as fast" not in few["bottleneck"]


@pytest.mark.parametrize("arguments, status, sentence", [
    (["failure"], 1, r"A call failed: <b>job 13 is unlucky\.$"),
    (["failure", "--cap-processes", 2], 1, r"A call failed: <b>job 13 is unlucky\.$"),
    (["killed", "--cap-processes", 2], 0, r"A process was lost: process B .*SIGKILL.* A call failed for it\.$"),
    (["exit"], 7, r"exit ended the program during a call, .* into ServerT::Leave on Server\[1\]\.$"),
    (["exit", "--cap-processes", 2], 7, r"exit ended the program during a call"),
    (["interrupted"], -signal.SIGINT, r"SIGINT \(Ctrl-C\) ended the program\.$"),
], ids=lambda value: " ".join(map(str, value)) if isinstance(value, list) else "")
def test_what_went_wrong_comes_first_and_alone(reported, arguments, status, sentence):
    report = reported(arguments[0], 2, 20000, *arguments[1:], status=status)
    assert re.match(sentence, report["bottleneck"]) and report["isPartial"]


def test_a_leaf_that_calls_exit_has_its_time_counted(reported):
    assert reported("exit", 0, 30000, status=7)["named"]["ServerT::Leave"]["work"] >= 30e6
