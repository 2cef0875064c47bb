"""A real Slurm on the test network: the desk is its login node and controller, and the others are nodes."""

import os
import subprocess

from network import HOSTS
from subject import eventually
from support import run

PROGRAMS = ["mungekey", "munged", "slurmctld", "slurmd", "srun"]
NODES = list(HOSTS)[1:]


class Slurm:
    def __init__(self, network):
        self.network = network
        self.folder = network.folder / "slurm"
        self.settings = ["env", f"SLURM_CONF={self.folder}/slurm.conf"]

    def command(self, *words):
        return [*self.network.on("desk"), *self.settings, *words]

    def ask(self, *words, **options):
        return run(*self.command(*words), **options).stdout.strip()

    def start(self):
        folder = self.folder
        (folder / "state").mkdir(parents=True)
        for node in NODES:
            (folder / node / "tmp").mkdir(parents=True)
        self.write_settings()
        run("mungekey", "--create", "--keyfile", folder / "munge.key")
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.network.start("munged", "--foreground", "--force", f"--key-file={folder}/munge.key",
                           f"--socket={folder}/munge", f"--pid-file={folder}/munge.pid",
                           f"--seed-file={folder}/munge.seed", **quiet)
        eventually((folder / "munge").exists)
        self.network.start(*self.command("slurmctld", "-D"), **quiet)
        eventually(lambda: ":6817" in self.network.shell("desk", "ss -Hltn"))
        for node in NODES:
            self.network.start(*self.network.on(node), *self.settings, "slurmd", "-D", **quiet)
        self.await_idle()

    def await_idle(self):
        eventually(lambda: self.ask("sinfo", "--noheader", "--format=%D %T") == f"{len(NODES)} idle")

    def clear(self):
        self.ask("scancel", f"--user={os.getuid()}")
        self.await_idle()

    def write_settings(self):
        folder = self.folder
        # No plug-in here uses control groups, but slurmd looks for them unless it is told a version.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "slurm.conf").write_text(f"""
            ClusterName=cap
            SlurmctldHost=desk
            SlurmUser=root
            AuthInfo=socket={folder}/munge
            StateSaveLocation={folder}/state
            SlurmctldPidFile={folder}/slurmctld.pid
            SlurmctldLogFile={folder}/slurmctld.log
            SlurmdPidFile={folder}/%n.pid
            SlurmdLogFile={folder}/%n.log
            SlurmdSpoolDir={folder}/%n
            TmpFS={folder}/%n/tmp
            ProctrackType=proctrack/linuxproc
            SelectType=select/cons_tres
            # Otherwise a job takes all of a node's memory, and no second one fits.
            SelectTypeParameters=CR_CPU
            SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
            SlurmdParameters=config_overrides
            LaunchParameters=use_interactive_step
            KillWait=10
            NodeName={",".join(NODES)} CPUs=2
            PartitionName=all Nodes=ALL Default=YES
        """)
