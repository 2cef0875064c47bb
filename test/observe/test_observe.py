"""--cap-stats, --cap-trace and the figures of --cap-report, on schedules whose profile is known."""

import json
import os
import re
import resource
import signal
from collections import Counter, defaultdict

import pytest

from support import MAPS, peak_memory, plain_build_only, run

ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]
MS = 1e6


def stats_of(done):
    """Tokens and bytes by thread, process and function, and the last line."""
    _, *rows, summary = done.stderr.splitlines()
    cells = [re.split(r" {2,}", row) for row in rows]
    return {tuple(row[:3]): (int(row[3]), row[6]) for row in cells}, summary


def replayed_calls(report, cpus, threads):
    """The replay's own figure for the time in calls, in ms: unscaled, so that the machine's load is left out."""
    point = next(point for point in report["predictions"] if point["cpus"] == cpus)
    scale = report["duration"] / report["replayed"] if report["cpus"] == 1 else 1
    return (point[threads] / scale - report["pathOutside"]) / MS


# Statistics

def test_stats_count_every_token_in_every_process(shapes):
    rows, summary = stats_of(run(shapes, "sleepers", 8, 0, "--cap-stats", "--cap-processes", 2, "--cap-threads", 1))
    assert rows == {("Main", "A", "make_part"): (8, "832 B"), ("Main", "A", "void merge"): (8, "832 B"),
                    **{(f"Server[{i}]", "AB"[i % 2], "ServerT::Sleep"): (2, "208 B") for i in range(4)},
                    ("Worker[0]", "A", "-"): (0, "0 B")}
    assert re.search(r"in 1 call; 8 tokens \(.*\) between processes", summary)


def test_functions_that_nobody_could_tell_apart_share_a_row(shapes):
    done = run(shapes, "twins", 3, 0, "--cap-stats")
    rows, _ = stats_of(done)
    assert len(rows) == len(done.stderr.splitlines()) - 2 and rows["Main", "A", "void merge (Twins)"][0] == 2


def test_stats_stay_small_with_many_threads(shapes):
    rows, _ = stats_of(run(shapes, "farm", 500, 0, env={"CAP_STATS": "1", "CAP_THREADS": "100"}))
    assert len(rows) <= 5 and rows["Worker[*]", "A", "ServerT::Compute"][0] == 500


def test_a_program_without_calls(shapes, traced, reported):
    assert "in 0 calls" in run(shapes, "--cap-stats", "--cap-processes", 2).stderr
    assert [event["ph"] for event in traced()] == ["M"]
    assert "nothing was parallel" in reported()["bottleneck"]


# The trace

@pytest.mark.parametrize("options", [*MAPS, ["--cap-seed", "1"], [*MAPS[2], "--cap-transport", "tcp"]], ids=" ".join)
def test_trace_has_every_function_and_token(traced, options):
    events = traced("farm", 40, 20, *options)
    tracks = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    slices = defaultdict(list)
    for event in (event for event in events if event["ph"] == "X"):
        slices[event["pid"], event["tid"]].append(event)
    assert Counter((re.sub(r"\d", "", tracks[track]), e["name"]) for track in slices for e in slices[track]) == {
        ("Main", "make_part"): 40, ("Worker[]", "ServerT::Compute"): 40, ("Main", "void merge"): 40,
        ("main()", "ShapesT::Farm"): 1, ("main()", "outside calls"): 1}
    for track in slices.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-4 for a, b in zip(track, track[1:]))

    def slice_around(end):
        return [e for e in slices[end["pid"], end["tid"]] if e["ts"] <= end["ts"] <= e["ts"] + e["dur"] + 1e-4][-1]

    starts = {event["id"]: event for event in events if event["ph"] == "s"}
    arrows = [(slice_around(starts[event["id"]]), slice_around(event)) for event in events if event["ph"] == "f"]
    assert Counter((a["cat"], b["cat"]) for a, b in arrows) == {
        ("caller", "split"): 1, ("split", "leaf"): 40, ("leaf", "merge"): 40, ("merge", "call"): 1}
    assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-4 for a, b in arrows if b["cat"] != "call")


def test_trace_has_a_pid_for_each_process(traced):
    events = traced("sleepers", 4, 0, "--cap-processes", 3)
    names = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert sorted(names[event["pid"]] for event in events if event.get("cat") == "leaf") == ["A", "A", "B", "C"]


def test_each_caller_has_a_track(traced):
    calls = [event for event in traced("callers", 30, 0) if event.get("cat") == "call"]
    assert len({call["tid"] for call in calls}) == len(calls) == 3


@pytest.mark.parametrize("processes", [1, 2])
def test_exit_in_a_leaf_still_writes_the_trace(traced, processes):
    events = traced("exit", 10, 0, "--cap-processes", processes, status=7)
    assert sum(event["name"] == "make_part" for event in events) == 10


def test_the_trace_has_waits_incidents_and_what_was_cut_short(traced):
    waits = [event for event in traced("deferred", 2, 0) if event.get("cat") == "wait"]
    assert [event["ph"] for event in waits] == list("bebe") and waits[1]["ts"] - waits[0]["ts"] > 10000
    events = traced("interrupted", 1, 1000, status=-signal.SIGINT)
    assert [event["name"] for event in events if event["ph"] == "i"] == ["SIGINT (Ctrl-C) ended the program."]
    assert [event["name"] for event in events if event.get("args", {}).get("cut_short")] == ["ServerT::Leave"]


def test_a_lost_process_is_named(shapes):
    errors = run(shapes, "killed", 10, 0, "--cap-processes", 2, "--cap-stats", status=None).stderr
    assert "the measurements of process B were lost" in errors and "make_part" in errors


@plain_build_only
def test_memory_is_bounded_and_totals_stay_whole(shapes, reported):
    done, peak = peak_memory(shapes, "farm", 10**6, 0, "--cap-threads", 1, "--cap-stats", "--cap-trace", "/dev/null")
    assert peak < 80 and "the trace is full" in done.stderr and re.search("Compute +1000000 ", done.stderr)
    report = reported("farm", 400_000, 0, "--cap-threads", 1)
    assert report["recorded"] < report["duration"] and len(report["spans"]) < 61000
    assert report["named"]["ServerT::Compute"]["runs"] == 400_000


# Files

@pytest.mark.parametrize("arguments, message", [
    (["--cap-trace", "absent/t.json"], "--cap-trace: cannot write absent/t.json: No such file"),
    (["--cap-report", "."], "Is a directory"),
    (["--cap-report", "x", "--cap-trace", "x"], "give each its own file"),
])
def test_an_impossible_output_is_refused_before_main(shapes, tmp_path, arguments, message):
    assert message in run(shapes, "exit", 1, 0, *arguments, cwd=tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == []


def test_a_failed_write_keeps_the_old_file(shapes, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "r.html").write_text("old")
    done = run(shapes, "farm", 1, 0, "--cap-report", "r.html", cwd=tmp_path, preexec_fn=limit_files,
               restore_signals=False, status=1)
    assert "cannot write r.html: File too large" in done.stderr
    assert os.listdir(tmp_path) == ["r.html"] and (tmp_path / "r.html").read_text() == "old"


def test_what_a_killed_run_left_is_removed_by_the_next(shapes, tmp_path):
    (tmp_path / ".r.html.partial").write_text("half a page")
    run(shapes, "farm", 1, 0, "--cap-report", "r.html", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["r.html"]


def test_links_are_followed_and_pipes_written(shapes, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    done = run(shapes, "farm", 1, 0, "--cap-report", tmp_path / "link", "--cap-trace", "/dev/stdout")
    assert json.loads(done.stdout)["otherData"]["complete"] and (tmp_path / "link").is_symlink()
    assert "</html>" in (tmp_path / "real").read_text() and (tmp_path / "real").stat().st_mode & 0o777 == 0o600


# The report's figures. The leaves count their own CPU time, so these hold on a loaded machine.

@pytest.mark.parametrize("processes", [1, 2])
def test_replay_of_a_farm_that_shared_one_cpu(reported, processes):
    report = reported("farm", 16, 10000, "--cap-threads", 4, "--cap-processes", processes, prefix=ONE_CPU)
    leaf = report["named"]["ServerT::Compute"]
    assert report["cpus"] == 1 and 159 < report["computing"] / MS < 320
    stalls = sum(function["work"] for function in report["functions"]) / MS - 160  # of a virtual machine
    assert leaf["runs"] == 16 and leaf["pathRuns"] == 1
    for cpus, same, more in [(1, 160, 160), (2, 80, 80), (4, 40, 40), (16, 40, 10), (1024, 40, 10)]:
        assert same * 0.95 < replayed_calls(report, cpus, "sameThreads") < same + stalls + 15
        assert more * 0.95 < replayed_calls(report, cpus, "moreThreads") < more + stalls + 15


def test_a_chain_is_all_critical_path(reported):
    report = reported("chain", 12, 5000, "--cap-processes", 2)
    assert report["named"]["ServerT::Compute"]["pathRuns"] == 12
    assert replayed_calls(report, 1024, "moreThreads") == pytest.approx(replayed_calls(report, 1, "sameThreads"), 0.01)
    assert [process["sent"][0][:2] for process in report["processes"]] == [[1, 6], [0, 6]]


def test_rounds_do_not_overlap_when_the_last_split_makes_no_part(reported):
    report = reported("rounds", 4, 3000)
    assert report["named"]["ServerT::Compute"]["pathRuns"] == 5
    assert replayed_calls(report, 1024, "sameThreads") > 59


def test_merges_stay_on_their_thread(reported):
    report = reported("slow-merge", 10, 5000)
    assert replayed_calls(report, 1024, "moreThreads") > 49


@pytest.mark.skipif(not os.path.exists("/proc/thread-self/schedstat"), reason="the kernel keeps no scheduler accounts")
def test_sleeping_needs_no_cpu(reported):
    report = reported("sleepers", 4, 200000, prefix=ONE_CPU)
    assert 100 < replayed_calls(report, 1, "sameThreads") < 400


def test_deferred_waits_are_on_the_path(reported):
    report = reported("deferred", 5, 0)
    assert report["named"]["ServerT::Defer"]["pathTime"] > 80 * MS < report["named"]["ServerT::Defer"]["waiting"]


def test_no_thread_on_the_path_is_left_out(reported):
    report = reported("in-turn", 400, 0, "--cap-threads", 400)
    assert 256 < len(report["lanes"]) < 270
    on_path = Counter(report["functions"][span[1]]["name"] for span in report["spans"] if span[6] & 1 and span[1] >= 0)
    assert on_path == {name: each["pathRuns"] for name, each in report["named"].items() if each["pathRuns"]}


# From the report to a map

def proposal_for(report, hosts):
    """The map, and the calls' unscaled time in ms on each network."""
    proposal, = [each for each in report["proposals"] if each["hosts"] == hosts]
    scale = report["duration"] / report["replayed"]
    return proposal["map"], [(time / scale - report["pathOutside"]) / MS for time in proposal["times"]]


def placed_by(shapes, tmp_path, text, *arguments):
    (tmp_path / "proposed.cnf").write_text(re.sub(r'"host\d+"', '"localhost"', text))
    rows, _ = stats_of(run(shapes, *arguments, "--cap-config", tmp_path / "proposed.cnf", "--cap-stats"))
    return {thread: process for thread, process, _ in rows}


def test_the_map_keeps_heavy_traffic_within_a_process_and_the_prediction_pays_for_the_rest(reported, shapes, tmp_path):
    report = reported("pairs", 8, 10000, prefix=ONE_CPU)
    text, times = proposal_for(report, 2)
    places = placed_by(shapes, tmp_path, text, "pairs", 2, 0)
    assert places["Server[0]"] == places["Server[3]"] != places["Server[1]"] == places["Server[2]"]
    assert 0.45 < times[0] / proposal_for(report, 1)[1][0] < 0.7 and times[3] < times[0] + 2
    _, apart = proposal_for(report, 4)
    assert apart[3] - apart[0] > 0.7 * 2 ** 20 / 118e3  # a megabyte on a gigabit link


def test_a_farm_grows_with_the_hosts_and_a_chain_only_pays_the_latency(reported, shapes, tmp_path):
    report = reported("farm", 64, 2000, prefix=ONE_CPU)
    text, times = proposal_for(report, 8)
    assert times[2] < proposal_for(report, 1)[1][2] / 4
    places = placed_by(shapes, tmp_path, text, "farm", 1, 0)
    assert [places[f"Worker[{i}]"] for i in range(8)] == [f"P{i + 1}" for i in range(8)]
    _, times = proposal_for(reported("chain", 40, 500, prefix=ONE_CPU), 4)
    assert times[3] - times[0] == pytest.approx(40 * 0.2, rel=0.15)
