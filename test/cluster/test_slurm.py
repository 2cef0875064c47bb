"""sbatch, salloc, srun and scancel of a real Slurm, with either MPI and with none."""

import re
import shlex
import shutil
import signal

import pytest
from slurm import NODES, PROGRAMS, Slurm
from subject import COMEBACK, SUBJECT, all_to_all, check_lines, eventually, marks, needs_plugin, outcome, places
from support import BUILD, plain_build_only

RESUME = BUILD / "test" / "cluster" / "resume"

pytestmark = plain_build_only

# The test network has an interface that leads nowhere.
ENVIRONMENT = {"OMPI_MCA_btl_tcp_if_include": "192.0.2.0/24", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp",
               "PMIX_MCA_gds": "hash", "UCX_NET_DEVICES": "wire", "UCX_LOG_LEVEL": "fatal"}
# With Slurm's default, any Open MPI program now and then crashes in MPI_Init on a busy host.
ENVIRONMENT["SLURM_PMIX_FENCE"] = "tree"

either_mpi = pytest.mark.parametrize("mpi", [pytest.param("pmix", marks=needs_plugin("openmpi")),
                                             pytest.param("pmi2", marks=needs_plugin("mpich"))])
each_way = pytest.mark.parametrize("launcher, option", [
    pytest.param(["srun", "--mpi=pmix"], [], marks=needs_plugin("openmpi"), id="pmix"),
    pytest.param([], ["--cap-hosts", "slurm"], id="hosts"),
])


@pytest.fixture(scope="module")
def whole_slurm(whole_network):
    for program in PROGRAMS:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    slurm = Slurm(whole_network)
    slurm.start()
    return slurm


@pytest.fixture
def slurm(whole_slurm):
    yield whole_slurm
    whole_slurm.clear()


@pytest.fixture
def job(slurm, tmp_path):
    def run(*words, status=0):
        return outcome(tmp_path, *slurm.command(*words), status=status, env=ENVIRONMENT)
    return run


@pytest.fixture
def sbatch(slurm, tmp_path):
    """Submits a script of one command. Returns the job's number, and a function that reads its output so far."""
    def submit(*words):
        number = slurm.ask("sbatch", "--parsable", "-N3", "--wrap", shlex.join(map(str, words)), cwd=tmp_path,
                           env=ENVIRONMENT)
        log = tmp_path / f"slurm-{number}.out"
        return number, lambda: log.read_text() if log.exists() else ""
    return submit


def hosts_of(output):
    return [place.host for _, place in sorted(places(output).items())]


@either_mpi
def test_the_tasks_of_a_step_are_one_run(job, mpi):
    output, _ = job("srun", "-N3", f"--mpi={mpi}", SUBJECT, "--cap-threads", 3, "where:*", "all-to-all", "carry:2:20")
    assert hosts_of(output) == NODES and output.count(all_to_all(3)) == 1 and f"carry {marks(20)}\n" in output


@either_mpi
def test_tasks_with_arguments_of_their_own_are_runs_of_their_own(job, mpi):
    output, _ = job("srun", "-N3", f"--mpi={mpi}", "sh", "-c", f'"{SUBJECT}" --cap-threads 3 pass:1:$SLURM_PROCID')
    assert sorted(output.splitlines()) == ["pass 1000", "pass 1001", "pass 1002"]


@either_mpi
def test_a_crash_is_named_with_its_node_and_ends_the_job(job, mpi):
    _, errors = job("srun", "-N3", f"--mpi={mpi}", SUBJECT, "--cap-threads", 3, "touch:2:16", status=None)
    assert "process C on node4: crashed with SIGSEGV (Segmentation fault) in WorkerT::Perform" in errors


@either_mpi
@pytest.mark.parametrize("steps", [[], ["all-to-all"]])
def test_the_other_tasks_end_after_the_first_has_died(job, mpi, steps):
    _, errors = job("srun", "-N2", f"--mpi={mpi}", SUBJECT, "--cap-timeout", 2, *steps, "main-signal:0:9", status=None)
    assert "the user process has been silent for 2 s" in errors


@either_mpi
def test_a_run_that_outlives_a_killed_task_shows_its_result(job, mpi):
    output, _ = job("srun", "-N3", f"--mpi={mpi}", SUBJECT, "--cap-timeout", 2, "--cap-threads", 3, "all-to-all",
                    "try-signal:2:9", "pass:1:1", status=None)
    assert output.endswith("failed: process C on node4 has been silent for 2 s (--cap-timeout)\npass 1001\n")


def test_without_pmi_one_line_says_what_to_pass(job):
    output, errors = job("srun", "-N3", SUBJECT, "main-unfinished", status=1)
    assert output == "" and errors.count("subject: ") == 1 and "--mpi=pmix" in errors
    assert job("srun", "-N3", SUBJECT, "--help")[0] == "usage: subject STEP...\n"
    assert job("srun", "-N3", SUBJECT, "--cap-launcher=none", "--cap-threads=2", "all-to-all")[0] == all_to_all(2) * 3


@needs_plugin("openmpi")
def test_an_interactive_shell_is_one_process_and_the_steps_that_it_starts_are_not(slurm, tmp_path):
    subject = f'"{SUBJECT}" --cap-threads 2'
    line = f"{subject} where:1 >alone; srun --mpi=pmix {subject} where:* >step; exit\n"
    slurm.ask("script", "-qec", "salloc -N2", "/dev/null", input=line, cwd=tmp_path, timeout=30,
              env=ENVIRONMENT | {"SHELL": "/bin/sh"})
    assert hosts_of((tmp_path / "alone").read_text()) == NODES[:1]
    assert hosts_of((tmp_path / "step").read_text()) == NODES[:2]


def test_the_nodes_of_an_allocation_need_no_mpi(job):
    output, errors = job("salloc", "--quiet", "-N3", "-n5", "env", "CAP_MPI_PLUGIN=/no/such", SUBJECT, "--cap-hosts",
                         "slurm", "where:*", "all-to-all", "carry:4:20")
    assert hosts_of(output) == ["node2", "node2", "node3", "node3", "node4"] and all_to_all(5) in output
    assert f"carry {marks(20)}\n" in output and errors == ""
    check_lines(*job("salloc", "--quiet", "-N3", SUBJECT, "--cap-hosts", "slurm", "lines:*:2000"), range(3), 2000)


def test_a_lost_process_comes_back_on_its_node(job):
    output, _ = job("salloc", "-N3", COMEBACK, "--cap-hosts", "slurm", "9:1,3")
    assert "9 messages, 2 replacements" in output


@needs_plugin("openmpi")
def test_a_lost_rank_does_not_come_back(job):
    output, _ = job("srun", "-N3", "--mpi=pmix", COMEBACK, f"{signal.SIGABRT:d}:2", status=None)
    assert "C stays lost\n1 messages" in output


@each_way
def test_a_cancelled_job_writes_its_report_and_statistics(slurm, sbatch, tmp_path, launcher, option):
    number, log = sbatch(*launcher, SUBJECT, *option, "--cap-threads", 3, "--cap-stats", "--cap-report", "r.html",
                         "all-to-all", "hang:*")
    eventually(lambda: log().count("hanging") == 3)
    slurm.ask("scancel", number)
    slurm.await_idle()
    assert "Worker[2]" in log() and "subject: process" not in log(), log()
    assert "Stamp" in (tmp_path / "r.html").read_text()


@each_way
def test_workers_live_on_while_a_cancelled_job_is_saved(slurm, sbatch, launcher, option):
    number, log = sbatch(*launcher, COMEBACK, *option, "--cap-checkpoint", "saved", "pause")
    eventually(lambda: "messages" in log())
    slurm.ask("scancel", number)
    slurm.await_idle()
    assert "saved after signal 15\n" in log() and "comeback:" not in log(), log()


@needs_plugin("openmpi")
def test_jobs_that_meet_their_time_limit_are_resumed(slurm, sbatch, tmp_path):
    """Both ways at once, because Slurm looks at the limits only twice a minute."""
    commands = [["srun", "--mpi=pmix", RESUME, "--cap-checkpoint", "mpi"],
                [RESUME, "--cap-hosts", "slurm", "--cap-checkpoint", "hosts"]]
    (tmp_path / "hold").touch()
    jobs = [sbatch(*command) for command in commands]
    eventually(lambda: all("part 52\n" in log() for _, log in jobs))
    for number, _ in jobs:
        slurm.ask("scontrol", "update", f"JobId={number}", "EndTime=now+1")
    eventually(lambda: all("TIME LIMIT" in log() for _, log in jobs), patience=70)
    slurm.await_idle()
    (tmp_path / "hold").unlink()
    for _, log in [sbatch(*command) for command in commands]:
        eventually(lambda: "total" in log())
        slurm.await_idle()
        assert "total 5050\n" in log() and min(map(int, re.findall(r"part (\d+)", log()))) > 40
