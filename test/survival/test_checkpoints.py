"""A call that is interrupted goes on from its checkpoint, under any map, and a bad checkpoint is never used."""

import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from support import compile_program, plain_build_only, run

FIRST = ["--cap-threads", "4", "--cap-processes", "3"]
QUICK = {"QUICK": "1"}


def interrupt(program, case, folder, *options, number=signal.SIGTERM, works=120):
    """Ends the program after that much work. Returns its checkpoint."""
    with subprocess.Popen([program, case, "7", "--cap-checkpoint", folder, *FIRST, *options], text=True,
                          stdout=subprocess.PIPE) as process:
        for _ in range(works):
            process.stdout.readline()
        process.send_signal(number)
        process.communicate(timeout=60)
        assert process.returncode == -number
    (checkpoint,) = folder.glob("*.checkpoint")
    return checkpoint


def finish(program, case, folder, *options, argument=7, **more):
    """Returns the result, how much work it took, and the run."""
    done = run(program, case, argument, "--cap-checkpoint", folder, *options, env=QUICK, **more)
    lines = done.stdout.splitlines()
    return [line for line in lines if line != "work"], lines.count("work"), done


@pytest.mark.parametrize("later", [["--cap-threads", "2"], ["--cap-threads", "6", "--cap-processes", "2"]],
                         ids=" ".join)
@pytest.mark.parametrize("case", ["farm", "apart", "reduce", "team", "loop"])
def test_goes_on_after_a_signal_under_another_map(built, tmp_path, case, later):
    program = built("checkpoints")
    right, whole, _ = finish(program, case, tmp_path, *later)
    checkpoint = interrupt(program, case, tmp_path)
    assert stat.S_IMODE(checkpoint.stat().st_mode) == 0o600
    result, work, done = finish(program, case, tmp_path, *later)
    assert result == right and work < whole - 15
    assert f"goes on from the checkpoint {checkpoint}" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("case", ["farm", "team", "loop"])
def test_goes_on_after_a_kill_from_the_last_periodic_one(built, tmp_path, case):
    program = built("checkpoints")
    right, whole, _ = finish(program, case, tmp_path, *FIRST)
    interrupt(program, case, tmp_path, "--cap-checkpoint-every", "0.02", number=signal.SIGKILL, works=200)
    result, work, _ = finish(program, case, tmp_path, *FIRST, "--cap-seed", 1)
    assert result == right and work < whole and not list(tmp_path.iterdir())


def test_another_input_starts_afresh_and_leaves_it_alone(built, tmp_path):
    checkpoint = interrupt(built("checkpoints"), "reduce", tmp_path)
    assert finish(built("checkpoints"), "reduce", tmp_path, argument=8)[1] == 300 and checkpoint.exists()


def test_any_damage_is_named(built, tmp_path):
    checkpoint = interrupt(built("checkpoints"), "farm", tmp_path)
    whole = checkpoint.read_bytes()
    flips = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:] for at in range(0, len(whole), 17)]
    for damaged in [b"", whole[:30], whole[:-1], whole + b"\0", *flips]:
        checkpoint.write_bytes(damaged)
        result, work, done = finish(built("checkpoints"), "farm", tmp_path, status=1)
        assert (result, work) == ([], 0) and f"the checkpoint {checkpoint} " in done.stderr
        assert checkpoint.read_bytes() == damaged


def test_one_of_another_build_is_refused_and_left_alone(built, tmp_path):
    checkpoint = interrupt(built("checkpoints"), "farm", tmp_path)
    other = compile_program(tmp_path / "other", Path(__file__).parent / "checkpoints.pc", "-O1", "-DFACTOR=32")
    assert "a different build" in finish(other, "farm", tmp_path, status=1)[2].stderr and checkpoint.exists()


@plain_build_only
def test_a_failed_write_leaves_the_older_one_usable(built, tmp_path):
    def forbid_writing():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    program = built("checkpoints")
    checkpoint = interrupt(program, "apart", tmp_path)
    older = checkpoint.read_bytes()
    with subprocess.Popen([program, "apart", "7", "--cap-checkpoint", tmp_path, "--cap-checkpoint-every", "0.01",
                           "--cap-threads", "2"], text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          preexec_fn=forbid_writing) as process:
        assert "goes on from" in process.stderr.readline()
        assert f"cannot write the checkpoint {checkpoint}: File too large" in process.stderr.readline()
        process.kill()
    assert checkpoint.read_bytes() == older


def test_a_folder_that_cannot_be_made_is_named_at_once(built, tmp_path):
    (tmp_path / "file").touch()
    assert "Not a directory" in finish(built("checkpoints"), "farm", tmp_path / "file" / "x", status=1)[2].stderr


def stop_and_go_on(built, folder, case, stop_at=20, later_threads=2):
    command = [built("identities"), case, "--cap-checkpoint", folder, "--cap-threads"]
    run(*command, 2, env={"STOP_AT": str(stop_at)}, status=-signal.SIGTERM)
    assert len(list(folder.iterdir())) == 1
    done = run(*command, later_threads)
    return int(done.stdout), done.stderr


@pytest.mark.parametrize("case, result", [("padded-call", 499500), ("padded-loop", 360)])
def test_padding_does_not_hide_a_checkpoint(built, tmp_path, case, result):
    total, said = stop_and_go_on(built, tmp_path, case)
    assert total == result and "goes on from" in said


def test_of_calls_that_look_alike_only_the_saved_one_goes_on(built, tmp_path):
    total, said = stop_and_go_on(built, tmp_path, "variables", stop_at=80)
    assert total == 60120 and said.count("goes on from") == 1


def test_a_call_that_reads_another_value_of_a_global_is_another_call(built, tmp_path):
    assert stop_and_go_on(built, tmp_path, "global") == (120, "")


def test_data_behind_a_global_pointer_is_refused_before_any_work(built, tmp_path):
    assert run(built("identities"), "pointer").stdout == "240\n"
    done = run(built("identities"), "pointer", "--cap-checkpoint", tmp_path, status=1)
    assert "the global 'factor'" in done.stderr and "`shared` token" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("threads, words", [(2, "goes on from"), (3, "cut by cap_count")])
@pytest.mark.parametrize("case", ["farm", "reduce"])
def test_work_that_was_cut_by_cap_count_needs_the_same_count(built, tmp_path, case, threads, words):
    total, said = stop_and_go_on(built, tmp_path, case, later_threads=threads)
    assert total == 499500 and words in said
