"""The --cap-* options and the .cnf map, through a program that says where its threads run."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from support import BUILD, compile_program, needs_program, plain_build_only, run

HERE = Path(__file__).parent
CPUS = sorted(os.sched_getaffinity(0))
PROCESSES = 'A ("user"); B ("localhost"); C ("127.0.0.1");'
CLEAN = """// two hosts
configuration {
processes:
    A ("user");
    B ("node7", "/opt/bin/café 🙂", cpus = "0-3,8"); /* señor */
threads:
    "Main" (A); # first
    "Server[1..3]" (B, A);
    "Node[*].Disk[2]" (B);
};
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("map") / "where", HERE / "where.pc")


@pytest.fixture
def where(program, tmp_path):
    """Runs the program in a scratch folder, under `config` or a map with the rules in `threads`."""
    def running(*arguments, threads=None, config=None, prefix=(), **options):
        if threads is not None:
            config = f"configuration {{\nprocesses: {PROCESSES}\nthreads:\n{threads}\n}};\n"
        if config is not None:
            (tmp_path / "m.cnf").write_bytes(config.encode() if isinstance(config, str) else config)
            arguments = ("--cap-config", "m.cnf", *arguments)
        return run(*prefix, program, *arguments, cwd=tmp_path, **options)
    return running


def outside_a(done):
    return [place for place in done.stdout.split() if not place.endswith("=A")]


# Placing

def test_ranges_wildcards_dealing_and_later_lines(where):
    done = where(threads='''"Server[1..3]" (B, C); "Worker[2]" (C); "Node[*].Disk[0..2]" (A, B); "Spare" (B);
                            "Farm.Server[3]" (A);''')
    assert outside_a(done) == ["Server[1]=B", "Server[2]=C", "Worker[2]=C", "Node[0].Disk[1]=B", "Node[1].Disk[0]=B",
                               "Node[1].Disk[2]=B", "Log=B"]


def test_blocks_are_consecutive(where):
    done = where("--cap-threads", 5, threads='"Worker[*]" blocks (B, C); "Node[*].Disk[0..1]" BLOCKS (A, B)')
    assert outside_a(done) == ["Worker[0]=B", "Worker[1]=B", "Worker[2]=B", "Worker[3]=C", "Worker[4]=C",
                               "Node[1].Disk[0]=B", "Node[1].Disk[1]=B"]


def test_a_high_level_thread_moves_whole(where):
    done = where("--cap-threads", 1, threads='"Node[*]" (B, C); "Node[1].Boss" (A); "Server" (A, A, B);')
    assert outside_a(done) == ["Server[2]=B", "Node[0].Boss=B", "Node[0].Disk[0]=B", "Node[1].Disk[0]=C"]


def test_processes_option_deals_outermost_arrays(where):
    done = where("--cap-processes=3", "--cap-threads=2")
    assert outside_a(done) == ["Server[1]=B", "Server[2]=C", "Worker[1]=B", "Node[1].Boss=B", "Node[1].Disk[0]=B",
                               "Node[1].Disk[1]=B"]


def test_a_seed_keeps_sizes_but_one_process(where):
    done = where("--cap-seed", 2**64 - 1, threads='"Worker[6]" (B);')
    assert "Worker[6]=A" in done.stdout and outside_a(done) == []


def test_cpus_pin_each_process(where):
    config = f'''configuration {{ processes: B ("localhost", cpus = "{CPUS[-1]}") A ("user", cpus = {CPUS[0]})
                 threads: "Server[1]" (B) }}'''
    done = where("workers", 7, "cpus", 0, "cpus", 1, config=config)
    assert done.stdout.split() == [f"cpus=1:{CPUS[0]}:7", f"cpus=1:{CPUS[-1]}:7"]


def test_absent_cpus_are_refused(where):
    done = where(config='configuration { processes: A ("user", cpus = "8191") }', status=2)
    assert 'process A cpus = "8191"' in done.stderr


# Sizes

@pytest.mark.parametrize("arguments, threads, counts", [
    ([], '"Worker[4]" (A) "Worker[1]" (A) "Node[1].Disk[0..2]" (A)', "5 1 3 1 1"),
    (["--cap-threads", 6], '"Worker[4]" (A)', "6 6 6 6 6"),
    (["--cap-threads", 6, "workers", 9, "all-disks", 2, "node-disks", 1, 3], '"Worker[4]" (A)', "9 2 3 6 6"),
    (["node-disks", 1, 3, "all-disks", 2], '"Worker[*]" (A) "Rack[2].Disk[7]" (A)', "1 2 2 3 1"),
])
def test_who_sizes_an_open_array(where, arguments, threads, counts):
    config = f'configuration {{ processes: A ("user") threads: {threads} }}'
    done = where(*arguments, "counts", "cpus", 0, "counts", config=config, prefix=["taskset", "-c", CPUS[0]])
    before, _, after = done.stdout.splitlines()
    assert before == after == counts


def test_cpus_are_shared_among_enclosing_arrays(where):
    workers, disks, _, racks, rack_disks = map(int, where("counts").stdout.split())
    assert 1 <= workers == racks <= len(CPUS) and disks == max(workers // 2, 1) and rack_disks == 1


def test_every_process_gets_an_element(where):
    assert where("counts", "--cap-processes", 5, prefix=["taskset", "-c", CPUS[0]]).stdout == "5 2 2 5 1\n"


@plain_build_only
@pytest.mark.parametrize("groups, files, cpus", [
    ("1:cpu,cpuacct:/job/step", {"cpu/job/cpu.cfs_quota_us": 50000, "cpu/job/cpu.cfs_period_us": 100000}, 1),
    ("1:cpu:/docker/1", {"cpu/cpu.cfs_quota_us": 100000, "cpu/cpu.cfs_period_us": 100000}, 1),
    ("1:cpuset:/job", {"cpu/job/cpu.cfs_quota_us": 100000, "cpu/job/cpu.cfs_period_us": 100000}, len(CPUS)),
    ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "100000 100000"}, 1),
])
def test_quotas_of_nested_cgroups(where, tmp_path, groups, files, cpus):
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("mount namespaces are not allowed")
    for name, text in {"cgroup": groups, **{f"fs/{name}": text for name, text in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    script = 'mount --bind fs /sys/fs/cgroup; mount --bind cgroup /proc/$$/cgroup; exec "$@"'
    assert where("counts", prefix=["unshare", "--mount", "sh", "-ec", script, "sh"]).stdout.split()[0] == str(cpus)


@plain_build_only
@pytest.mark.parametrize("processes", [1, 2])
def test_openmp_binds_only_its_own_threads(tmp_path, processes):
    (tmp_path / "uses.c").write_text("#include <omp.h>\nint most(void) { return omp_get_max_threads(); }\n")
    program = compile_program(tmp_path / "where", HERE / "where.pc", tmp_path / "uses.c", "-fopenmp")
    plain, bound = (re.sub(r":\d+:", ":", run(program, "cpus", 1, "--cap-processes", processes, env=env).stdout)
                    for env in ({}, {"OMP_PROC_BIND": "true"}))
    assert plain == bound


@pytest.mark.parametrize("arguments, status, message", [
    (["cpus", 0, "workers", 2], 1, "cannot be resized after the first call"),
    (["workers", 0], 1, "Worker needs from 1 to 1000000 elements, not 0"),
    (["node-disks", 2, 1], 1, "there is no Node[2]: the array has 2 elements"),
    (["--cap-threads", 3, "rack-disks", 3, 1, "cpus", 0], 1, "cap_set_count: there is no Rack[3]"),
    (["--cap-threads", 1000000], 2, "at most 1000000 threads"),
])
def test_impossible_sizes(where, arguments, status, message):
    assert message in where(*arguments, status=status).stderr


def test_open_indices_are_checked_at_the_first_call(where):
    done = where("workers", 2, "counts", "cpus", 0, threads='"Worker[2]" (A);', status=2)
    assert done.stdout.startswith("2 ")
    assert done.stderr.startswith("m.cnf:4:9: error: there is no Worker[2]: the program's cap_set_count gives")


# Printing

@plain_build_only
def test_printed_maps_read_back_the_same(where):
    dice = random.Random(1)
    names = ["Main", "Server[1..3]", "Server[2]", "Worker[*]", "Worker[3..30]", "Node[1]", "Node[*].Disk[1]",
             "Spare", "Farm.Log", "Rack[2].Disk[*]", "Node[*].Disk[*]"]
    for round in range(12):
        rules = " ".join(f'"{name}" {dice.choice(["", "blocks"])} '
                         f'({", ".join(dice.choices("ABC", k=dice.randint(1, 3)))})'
                         for name in dice.sample(names, 5))
        printed = where("--cap-print-config", threads=rules).stdout
        assert where("--cap-print-config", config=printed).stdout == printed
        if round < 4:
            assert where(config=printed).stdout == where(threads=rules).stdout


def test_printing_keeps_the_effect_of_options(where):
    options = ["--cap-threads", 3, "--cap-processes", 2]
    printed = where(*options, "--cap-print-config").stdout
    assert '    "Farm.Worker[1]" (B);\n' in printed
    assert where(config=printed).stdout == where(*options).stdout


def test_a_printed_map_leaves_sizes_to_the_program(where):
    assert where("workers", 1, "cpus", 0, config=where("--cap-print-config").stdout).stdout.endswith(":1\n")


def test_quotes_and_backslashes_in_a_path(where):
    line = r'B ("me@host", "/a \"b\" c\\d", cpus = "1", optional);'
    assert line in where("--cap-print-config", config=f'configuration {{ processes: A ("user") {line} }}').stdout


# Maps as people save them

SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "notepad": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "latin-1-comment": CLEAN.encode().replace("ñ".encode(), b"\xf1"),
    "capitals": re.sub("configuration|processes|threads|cpus|user", lambda word: word[0].upper(), CLEAN),
    "no-semicolons": CLEAN.replace(";", ""),
    "spaces": CLEAN.replace("[1..3]", " [ 1 .. 3 ] ").replace("].", "] . ").replace(":", " :").replace('"M', '" M'),
    "no-break-spaces": CLEAN.replace("    ", "\u00a0\t"),
    "curled-quotes": re.sub('"(.*?)"', "\u201c\\1\u201d", CLEAN),
    "dos-end": CLEAN + "\x1a",
    "threads-first": "configuration {" + CLEAN[CLEAN.index("threads:"):-3] + CLEAN[CLEAN.index("proc"):].replace(
        CLEAN[CLEAN.index("threads:"):-3], ""),
}


def test_saved_forms_mean_the_same(where):
    clean = where("--cap-print-config", config=CLEAN).stdout
    assert '"/opt/bin/café 🙂"' in clean and '"Farm.Node[1].Disk[2]" (B)' in clean
    assert [name for name, form in SAVED.items() if where("--cap-print-config", config=form).stdout != clean] == []


# Lists of hosts

def hosts_and_workers(printed):
    """Each host of a printed map, with its number of elements of Worker."""
    hosts = dict(re.findall(r'(\w+) \("(?!user")(.*)"\);', printed))
    dealt = re.findall(r'"Farm.Worker\[\d+\]" \((\w+)\)', printed)
    assert dealt == sorted(dealt)
    return {host: dealt.count(name) for name, host in hosts.items()}


HOST_FILES = {
    "mpich": "n08:3\nn09:3\nme@big:1\n",
    "open-mpi": "# lab\nn08 slots=3 max_slots=9\nn09 max-slots=3 # spare\n\nme@big slots = 1",
    "pbs": "n08\nn08\nn09\nN08\nn09\nn09\nme@big:1\n",
    "lsf": "n08 3\nn09\t3\nme@big 1\n",
    "grid-engine": "n08 3 all.q@n08 UNDEFINED\nn09 3 all.q@n09 0,1\nme@big 1 q <NULL>\n",
    "parallel": "3/n08\n3/n09\n1/me@big\n",
    "ranges": "n[08-09]:3, me@big:1,",
    "notepad": "n08:3\r\nn09:3\u00a0\r\nme@big:1\r\n".encode("utf-16"),
}


@pytest.mark.parametrize("name", HOST_FILES)
def test_host_files(where, tmp_path, name):
    text = HOST_FILES[name]
    (tmp_path / "hosts").write_bytes(text.encode() if isinstance(text, str) else text)
    printed = where("--cap-hosts", "@hosts", "--cap-print-config").stdout
    assert hosts_and_workers(printed) == {"n08": 3, "n09": 3, "me@big": 1} and '"Farm.Main" (A)' in printed


def test_hosts_share_an_array_of_any_size_by_their_cpus(where):
    printed = where("--cap-hosts", "[2001:db8::1]:6,2001:db8::2 slots=2", "--cap-threads", 4,
                    "--cap-print-config").stdout
    assert hosts_and_workers(printed) == {"[2001:db8::1]": 3, "2001:db8::2": 1}
    printed = where("--cap-hosts", "a:30,b:10", "--cap-print-config").stdout
    assert '"Farm.Worker[0..29]" (B);\n    "Farm.Worker[30..39]" (C);' in printed


def test_the_nodes_of_an_allocation(where):
    allocation = {"SLURM_JOB_NODELIST": "r[1-2]n[9,11],fat", "SLURM_JOB_CPUS_PER_NODE": "2(x3),1,4"}
    printed = where("--cap-hosts", "slurm", "--cap-print-config", env=allocation).stdout
    assert hosts_and_workers(printed) == {"r1n9": 2, "r1n11": 2, "r2n9": 2, "r2n11": 1, "fat": 4}


@pytest.mark.parametrize("hosts, message", [
    ("a:|0", "number of CPUs"), ("a,b:|x", "number of CPUs"), ("a,|-oProxyCommand", "not a host's name"),
    ("|etc/hosts", "given as @FILE"),
    ("|a;b", "not a host's name"), ("|n[3-1]", "a range of hosts"), ("|n[1-2", "a range of hosts"),
    ("a |port=22", "expected slots=N"), ("|,", "names no host"), ("|n[1-99999][1-99999]", "at most 4095 hosts"),
])
def test_a_wrong_list_of_hosts(where, hosts, message):
    heading = where("--cap-hosts", hosts.replace("|", ""), status=2).stderr.splitlines()[0]
    assert heading.startswith(f"--cap-hosts:1:{hosts.index('|') + 1}: error: ") and message in heading


# Errors. A | marks the place.

WRONG_RULES = [
    ('"|Sever[0]" (A);', "unknown thread 'Sever'; did you mean 'Server'?"),
    ('"Node[0].|disk[0]" (A);', "did you mean 'Disk'?"),
    ('"Main.|Sub" (A);', "Main has no threads inside it"),
    ('"|Log" (A);', "'Log' is in both Farm and Spare"),
    ('"Server[|2..4]" (A);', "there is no Server[4]: the array has 4 elements"),
    ('"Main[|0]" (A);', "Main is not an array"),
    ('"Worker[|3..1]" (A);', "runs backwards"),
    ('"Worker[|-1]" (A);', "expected an index"),
    ('"Worker[|99999999999999999999]" (A);', "too large"),
    ('"Worker[1|" (A);', "expected ']'"),
    ('/* é */ "Main" (|b);', "unknown process 'b'; did you mean 'B'?"),
    ('"Main" (A |B);', "expected ',' or ')', not 'B'"),
    ('|"Main (A);', "quote is not closed"),
    ('|Main (A);', "a thread's name in quotes"),
    ('|/* "Main" (A);', "comment is never closed"),
    ('|thraeds:', "did you mean 'threads'?"),
    ('processes: |B ("localhost")', "declared twice"),
    ('processes: D (|"User")', 'only one process is the "user" process, and that is A'),
    ('processes: D (|"-v")', "not a host's name"),
    ('processes: D (|"two words")', "not a host's name"),
    ('processes: D ("localhost", cpus = |"3-1")', "not a list of CPUs"),
    ('"Worker" |block (A);', "or blocks"),
    ('}; |more', "nothing after the closing '}'"),
]


@pytest.mark.parametrize("rule, message", WRONG_RULES)
def test_a_wrong_map_names_place_and_cause(where, rule, message):
    done = where("echo", "main ran", threads=rule.replace("|", ""), status=2)
    heading, source, caret = done.stderr.splitlines()
    assert heading.startswith(f"m.cnf:4:{rule.index('|') + 1}: error: ") and message in heading
    assert source.endswith(rule.replace("|", "")) and caret == "      | " + " " * rule.index("|") + "^"
    assert done.stdout == ""


@pytest.mark.parametrize("config, message", [
    (b"", "m.cnf:1:1: error: expected 'configuration {', but the file ends"),
    (b"\x7fELF\x1b[2J\0\0", "not the byte 0x7f"),
    (b'configuration { processes: B ("localhost") }', 'add A ("user")'),
    (b'configuration { processes: A ("user")\n\n', "m.cnf:1:38: error: expected the '}'"),
    (CLEAN.encode("utf-16-le"), "UTF-16 without a byte order mark"),
    (CLEAN.encode("utf-16")[:-1], "as UTF-16: the file is damaged or cut short"),
], ids=["empty", "binary", "no-user", "unclosed", "no-mark", "cut-short"])
def test_a_file_that_is_no_map(where, config, message):
    errors = where(config=config, status=2).stderr
    assert message in errors and "\x1b" not in errors


@pytest.mark.parametrize("path, message", [("absent.cnf", "No such file"), (".", "Is a directory"),
                                           ("/dev/zero", "at most 16 MiB")])
def test_an_unreadable_map(where, path, message):
    errors = where("--cap-config", path, status=2).stderr
    assert errors.startswith(f"{path}: error: ") and message in errors


@plain_build_only
def test_large_maps(where):
    rules = "\n".join(f'"Worker[{i}]" ({"AB"[i % 2]});' for i in range(50000))
    assert '"Farm.Worker[0..49999]" (A, B);' in where("--cap-print-config", threads=rules).stdout
    processes = "processes: " + " ".join(f'P{i} ("localhost")' for i in range(4094))
    assert "at most 4096 processes" in where(threads=processes, status=2).stderr


# Options

def test_main_never_sees_the_options(where):
    done = where("echo", "--cap-threads", 2, "-x", "--cap-timeout=0.5", "--capital", "--cap-transport", "TCP", "--",
                 "--cap-help")
    assert done.stdout.split() == ["-x", "--capital", "--", "--cap-help"]


def test_an_option_overrides_its_variable(where):
    assert where("counts", env={"CAP_THREADS": "5", "CAP_STATS": "0", "CAP_SEED": ""}).stdout == "5 5 5 5 5\n"
    assert where("counts", "--cap-threads=3", env={"CAP_THREADS": "junk"}).stdout == "3 3 3 3 3\n"
    assert "B (" in where("--cap-processes", 2, env={"CAP_CONFIG": "absent", "CAP_PRINT_CONFIG": "yes"}).stdout
    assert "CAP_THREADS needs a whole number" in where(env={"CAP_THREADS": "junk"}, status=2).stderr


@pytest.mark.parametrize("arguments, message", [
    ("--cap-thread 2", "did you mean --cap-threads?"),
    ("--cap-threads", "needs a value"),
    ("--cap-trace --cap-stats", "needs a value"),
    ("--cap-threads 0", "from 1 to 1000000"),
    ("--cap-threads 2x", 'not "2x"'),
    ("--cap-processes 4097", "from 1 to 4096"),
    ("--cap-seed -1", "whole number"),
    ("--cap-seed 18446744073709551616", "whole number"),
    ("--cap-timeout nan", "seconds above 0"),
    ("--cap-transport udp", "auto, tcp or plain"),
    ("--cap-launcher mpi", "auto or none"),
    ("--cap-lose 1", "--cap-lose goes with --cap-seed"),
    ("--cap-checkpoint-every 5", "goes with --cap-checkpoint DIR"),
    ("--cap-checkpoint d --cap-checkpoint-every 0", "seconds above 0"),
    ("--cap-processes 2 --cap-debug b", "unknown process 'b'; did you mean 'B'?"),
    ("--cap-hosts a --cap-processes 2", "give only one"),
    ("--cap-hosts slurm", "needs an allocation"),
    ("--cap-stats=maybe", "1 or 0"),
    ("--cap-config a --cap-processes 2", "give only one"),
])
def test_bad_options(where, arguments, message):
    assert message in where(*arguments.split(), status=2).stderr


def test_help_and_manual_list_the_same_options(where):
    manual = (HERE.parent.parent / "docs" / "maps.md").read_text()
    listed = re.findall(r"^  (--cap-[a-z-]+)", where("--cap-help").stdout, re.M)
    assert listed == re.findall(r"^\| `(--cap-[a-z-]+)", manual, re.M) and len(listed) == 17


@plain_build_only
@needs_program("mpirun")
@pytest.mark.skipif(not any(BUILD.glob("libcap/**/libcaprt-openmpi.so")), reason="the MPI plug-in was not built")
def test_ranks_must_fit_the_map(where):
    mpirun = [shutil.which("mpirun"), "--allow-run-as-root", "--oversubscribe", "-n", 2]
    done = where("echo", "main ran", threads="", prefix=mpirun, status=2)
    assert "MPI started 2 ranks, but m.cnf asks for 3 processes" in done.stderr and "main ran" not in done.stdout
