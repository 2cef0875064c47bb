"""The same executables under Open MPI's and MPICH's launchers, and under the variables that others set."""

import os
import shutil
from pathlib import Path

import pytest
from subject import (EXCHANGE, SUBJECT, all_to_all, check_lines, marks, needs_plugin, outcome, places, processes,
                     write_map)
from support import BUILD, CAPC, ROOT, compile_program, needs_program, not_under_tsan, plain_build_only, run

PLUGIN = BUILD / "libcap" / "transport" / "libcaprt-openmpi.so"
CONFORMANCE = ROOT / "test" / "language" / "run"

needs_mpi = pytest.mark.skipif(not PLUGIN.exists() or not shutil.which("mpirun"),
                               reason="this needs Open MPI and the plug-in")

ENVIRONMENT = {
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI's
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def mpirun(folder, ranks, *command, status=0, **variables):
    return outcome(folder, "mpirun", "-n", ranks, *command, status=status, env=ENVIRONMENT | variables)


@needs_mpi
@not_under_tsan  # it cannot see into MPI
@pytest.mark.parametrize("carrier", ["vader", "tcp"])
def test_messages_of_all_shapes_arrive_whole_and_in_order(tmp_path, carrier):
    assert mpirun(tmp_path, 3, EXCHANGE, OMPI_MCA_btl=f"self,{carrier}")[0] == "3 processes agree\n"


@needs_mpi
@not_under_tsan  # it cannot see into MPI
def test_ranks_are_the_maps_processes_and_hosts_are_ignored(tmp_path):
    cnf = write_map(tmp_path, '"one", "/no/such"', '"two"')
    output, _ = mpirun(tmp_path, 3, SUBJECT, *cnf, "where:*", "all-to-all", CAP_REMOTE_SHELL="false")
    assert len({place.pid for place in places(output).values()}) == 3 and output.count(all_to_all(3)) == 1


@needs_mpi
@not_under_tsan  # it cannot see into MPI
def test_output_comes_in_whole_lines_and_exit_sets_the_status(tmp_path):
    output, errors = mpirun(tmp_path, 3, SUBJECT, "--cap-threads", 3, "--cap-stats", "lines:*:4000", "exit:2:7",
                            status=7)
    check_lines(output.replace("leaving\n", ""), errors, workers=range(3), count=4000)
    assert "Worker[2]" in errors


@needs_mpi
@plain_build_only
class TestLauncher:
    @pytest.mark.parametrize("program", sorted(path.stem for path in CONFORMANCE.glob("*.out")) or ["missing"])
    def test_conformance(self, tmp_path, program):
        folder = CONFORMANCE / program
        sources = [*folder.glob("*.pc"), *folder.glob("*.c")] if folder.is_dir() else [folder.with_suffix(".pc")]
        executable = compile_program(tmp_path / program, "-O0", *sources)
        assert mpirun(tmp_path, 3, executable)[0] == folder.with_suffix(".out").read_text()

    def test_a_token_of_three_gibibytes_crosses(self):
        if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 12 << 30:
            pytest.skip("this needs 12 GiB of memory")
        done = run("mpirun", "--bind-to", "none", "-n", 2, SUBJECT, "--cap-threads", 2, "carry:1:3072", env=ENVIRONMENT)
        assert done.stdout == f"carry {marks(3072)}\n"

    def test_a_program_without_a_call_runs_main_once(self, tmp_path):
        assert mpirun(tmp_path, 3, SUBJECT, "main-unfinished:0:1")[0] == "unfinished 1"

    @pytest.mark.parametrize("ranks", [1, 2])
    def test_a_rank_count_that_does_not_fit_the_map(self, tmp_path, ranks):
        cnf = write_map(tmp_path, '"one"', '"two"')
        output, errors = mpirun(tmp_path, ranks, SUBJECT, *cnf, "main-unfinished", status=2)
        assert output == "" and errors.count(f"{ranks} rank") == 1

    def test_ranks_of_different_builds(self, tmp_path):
        _, errors = mpirun(tmp_path, 1, SUBJECT, "all-to-all", ":", "-n", 1, EXCHANGE, status=1)
        assert "is a different build" in errors

    def test_a_crash_names_signal_and_operation(self, tmp_path):
        done = run("mpirun", "-n", 2, SUBJECT, "--cap-threads", 2, "touch:1:16", env=ENVIRONMENT, status=None)
        assert done.returncode != 0
        assert "crashed with SIGSEGV (Segmentation fault) in WorkerT::Perform on thread Worker[1]" in done.stderr

    def test_a_rank_may_run_another_cap_program(self, tmp_path):
        output, _ = mpirun(tmp_path, 2, SUBJECT, "--cap-threads", 2, "command:1",
                           SUBJECT_COMMAND=f'"{SUBJECT}" --cap-threads 3 all-to-all')
        assert output == all_to_all(3)

    def test_ranks_are_one_run_for_each_set_of_arguments(self, tmp_path):
        first, second = [SUBJECT, "--cap-threads", 2, "where:*"], [SUBJECT, "--cap-threads", 3, "all-to-all"]
        output, _ = mpirun(tmp_path, 1, *first, ":", "-n", 2, *second, ":", "-n", 1, SUBJECT, ":", "-n", 1, SUBJECT,
                           "pass:0:0")
        assert len({place.pid for place in places(output).values()}) == output.count("where") == 2
        assert output.count(all_to_all(3)) == output.count("pass 0") == 1

    def test_with_no_launcher_each_rank_is_a_run(self, tmp_path):
        output, _ = mpirun(tmp_path, 2, SUBJECT, "--cap-launcher", "none", *processes(3), "all-to-all")
        assert output == all_to_all(3) * 2

    @pytest.mark.parametrize("script", ['"$@"; "$@"', '[ $OMPI_COMM_WORLD_RANK = 1 ] || "$@"'])
    def test_when_mpi_cannot_start_a_line_says_what_to_pass(self, tmp_path, script):
        _, errors = mpirun(tmp_path, 2, "sh", "-c", script, "sh", SUBJECT, "--cap-timeout", 3, status=None)
        assert "pass --cap-launcher none" in errors

    @needs_program("mpicc")
    def test_a_program_that_starts_mpi_is_left_alone_and_so_are_its_tools(self, tmp_path):
        run(CAPC, Path(__file__).with_name("own_mpi.pc"), "-o", tmp_path / "own", env={"CC": "mpicc"})
        output, _ = mpirun(tmp_path, 2, tmp_path / "own", *processes(2))
        assert sorted(output.splitlines()) == ["rank 0 of 2 has process B", "rank 1 of 2 has process B"]
        tool = f'env -u CAP_INTERNAL_RANK "{SUBJECT}" --cap-threads 3 all-to-all'
        assert all_to_all(3) in mpirun(tmp_path, 2, tmp_path / "own", tool)[0]

    @needs_program("mpicc")
    def test_a_program_that_is_only_linked_with_mpi_is_one_run(self, tmp_path):
        run(CAPC, ROOT / "examples" / "where.pc", "-Wl,--no-as-needed", "-o", tmp_path / "where", env={"CC": "mpicc"})
        assert mpirun(tmp_path, 2, tmp_path / "where")[0].count("Worker[1] is in process B") == 1

    @needs_program("mpicc")
    def test_one_command_builds_a_plugin(self, tmp_path):
        run("mpicc", "-O2", "-shared", "-fPIC", ROOT / "libcap/transport/mpi/plugin.c", "-o", tmp_path / "own.so")
        assert mpirun(tmp_path, 2, EXCHANGE, CAP_MPI_PLUGIN=str(tmp_path / "own.so"))[0] == "2 processes agree\n"

    def test_copies_that_mpi_does_not_join_do_not_run_main(self, tmp_path):
        step = {"SLURM_STEP_ID": "0", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "3",
                "OMPI_MCA_ess_singleton_isolated": "1"}
        output, errors = outcome(tmp_path, SUBJECT, "main-unfinished", status=1,
                                 env=ENVIRONMENT | step | {"CAP_MPI_PLUGIN": str(PLUGIN)})
        assert output == "" and "srun started 3 copies, but MPI joins only 1" in errors


@needs_plugin("mpich")
@needs_program("mpiexec.hydra")
@plain_build_only
@pytest.mark.parametrize("option", [[], ["-pmi-port"]])
def test_mpich_is_chosen_by_its_launcher(tmp_path, option):
    assert outcome(tmp_path, "mpiexec.hydra", *option, "-n", 3, EXCHANGE)[0] == "3 processes agree\n"


@plain_build_only
@pytest.mark.parametrize("launcher", [
    pytest.param("mpirun", marks=needs_mpi),
    pytest.param("mpiexec.hydra", marks=[needs_plugin("mpich"), needs_program("mpiexec.hydra")]),
])
@pytest.mark.parametrize("steps, last_words", [
    (["give-up:1:0"], "giving up\n"),
    (["give-up:1:9"], "giving up\n"),
    (["lines:1:8000", "give-up:1:0"], "giving up\n"),
    (["insist:1:0"], "number == 42"),
])
def test_a_rank_that_ends_abruptly_keeps_its_last_words(tmp_path, launcher, steps, last_words):
    # Into a file, because these launchers are set to end a failed job without waiting for its output.
    outcome(tmp_path, launcher, "-n", 2, "sh", "-c", 'exec "$@" 2>>errors', "sh", SUBJECT, "--cap-threads", 2, *steps,
            status=None, env=ENVIRONMENT)
    assert last_words in (tmp_path / "errors").read_text()


@needs_mpi
@plain_build_only
def test_a_zero_byte_does_not_cut_a_ranks_last_words_short(tmp_path):
    # A stopped rank reads nothing, so these bytes are still in its pipes when it dies.
    command = r"""kill -STOP $PPID; while grep -L '^State:.T' /proc/$PPID/task/*/status | grep -q .; do sleep 0.01; done
                  printf 'a\0b'; echo giving up >&2; kill -KILL $PPID"""
    mpirun(tmp_path, 2, "sh", "-c", 'exec "$@" 2>>errors', "sh", SUBJECT, "--cap-threads", 2, "command:1", status=None,
           SUBJECT_COMMAND=command)
    assert "abgiving up\n" in (tmp_path / "errors").read_text()


@pytest.mark.parametrize("launcher", [
    {"OMPI_COMM_WORLD_SIZE": "2"},
    {"PMI_SIZE": "2"},
    {"SLURM_STEP_ID": "0", "SLURM_PROCID": "0", "SLURM_NTASKS": "2"},
    {"SLURM_PROCID": "1"},
])
def test_without_the_plugin_main_never_runs(tmp_path, launcher):
    output, errors = outcome(tmp_path, SUBJECT, "main-unfinished", env=launcher | {"CAP_MPI_PLUGIN": "/no/such.so"},
                             status=1)
    assert output == "" and "cannot load the MPI plug-in: /no/such.so" in errors


@pytest.mark.parametrize("slurm", [
    {"SLURM_PROCID": "0", "SLURM_NTASKS": "4"},
    {"SLURM_PROCID": "0", "SLURM_NTASKS": "4", "SLURM_STEP_ID": "4294967290"},
    {"SLURM_PROCID": "0", "SLURM_NTASKS": "4", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"},
])
def test_a_batch_script_or_a_lone_task_is_no_launcher(tmp_path, slurm):
    assert outcome(tmp_path, SUBJECT, "--cap-processes", 2, "--cap-threads", 2, "all-to-all",
                   env=slurm | {"CAP_MPI_PLUGIN": "/no/such.so"})[0] == all_to_all(2)
