"""A Slurm of one node, as a test's own processes, with all its files in the folder of a rig.

It must run in the namespaces that slurm.sh makes. Slurm gets no control groups but two that are
made for it, and only where the machine has version 1: under version 2 it would ask systemd."""

import os
import subprocess
from pathlib import Path

from rig import NOBODY, PATIENCE, as_user, until

CGROUPS = Path("/sys/fs/cgroup")
CONTROLLERS = ["cpuset", "freezer"]
PATH = "/usr/sbin:/usr/bin:/bin"

SETTINGS = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/saved
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
TmpFS={folder}
MailProg=/bin/true
MpiDefault=none
SwitchType=switch/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0
PrologFlags=Alloc
Prolog={folder}/prolog
Epilog={folder}/epilog
{plugins}
NodeName=localhost NodeAddr=127.0.0.1 {hardware} {node}
PartitionName=main Nodes=ALL Default=YES
PartitionName=benchmark Nodes=ALL
PartitionName=crowded Nodes=ALL OverSubscribe=FORCE:2
"""

# Makes a job's group as slurmstepd does under version 2. Slurm has its own numbers for the CPUs.
MOCK_PROLOG = """\
job={scope}/job_$SLURM_JOB_ID
ids=$(scontrol --details show job "$SLURM_JOB_ID" | sed -n 's/.* CPU_IDs=\\([^ ]*\\).*/\\1/p')
cpus=$(for id in $(scontrol show hostnames "[$ids]"); do
  echo {numbers} | cut -d ' ' -f $((id + 1))
done | paste -s -d ,)
mkdir -p "$job"
echo "$cpus" > "$job/cpuset.cpus.effective"
echo "{own}" > "$job/cpuset.cpus"
"""

MOCK_TASK_PROLOG = """\
mkdir {root}/proc/$SLURM_TASK_PID
job=/system.slice/slurmstepd.scope/job_$SLURM_JOB_ID
echo "0::$job/step_${{SLURM_STEP_ID:-batch}}/user/task_$SLURM_LOCALID" \\
  > {root}/proc/$SLURM_TASK_PID/cgroup
"""


def has_version_1():
    return all(os.access(CGROUPS / name / "tasks", os.W_OK) for name in CONTROLLERS)


def cores():
    """The CPUs of each core, in the order in which Slurm numbers them."""
    table = subprocess.check_output(["lscpu", "--parse=socket,core,cpu"], text=True)
    found = {}
    for package, core, cpu in sorted(tuple(map(int, line.split(",")))
                                     for line in table.splitlines() if line[0] != "#"):
        found.setdefault((package, core), []).append(cpu)
    return list(found.values())


class Cluster:
    def __init__(self, rig, is_mock, constrains_cores=True, node=""):
        assert os.getppid() == 1 and os.uname().nodename == "localhost", "run slurm.sh"
        self.rig, self.is_mock, self.constrains_cores = rig, is_mock, constrains_cores
        self.folder, self.node = rig.folder / "slurm", node
        self.scope = rig.root / "fs/cgroup/system.slice/slurmstepd.scope"
        self.daemons, self.groups = [], []
        self.environment = {**rig.environment, "SLURM_CONF": f"{self.folder}/slurm.conf",
                            "PATH": f"{rig.folder}:{PATH}"}

    def script(self, name, text):
        """Slurm gives its scripts no variables but its own."""
        exports = "".join(f"export {key}={value}\n" for key, value in self.environment.items())
        (self.folder / name).write_text(f"#!/bin/sh\nset -e\n{exports}{text}\n")
        (self.folder / name).chmod(0o755)

    def real_groups(self):
        (self.folder / "cgroup").mkdir()
        for name in CONTROLLERS:
            group = CGROUPS / name / self.rig.folder.name
            group.mkdir()
            self.groups.append(group)
            (self.folder / "cgroup" / name).symlink_to(group)
        for file in ["cpuset.cpus", "cpuset.mems"]:
            (self.groups[0] / file).write_text((CGROUPS / "cpuset" / file).read_text())
        (self.rig.root / "fs").mkdir()
        (self.rig.root / "fs/cgroup").symlink_to(CGROUPS)
        (self.rig.root / "proc/self/cgroup").unlink()
        return "ProctrackType=proctrack/cgroup\nTaskPlugin=task/cgroup,task/affinity"

    def mock_groups(self):
        (self.rig.root / "proc").chmod(0o1777)
        self.script("task-prolog", MOCK_TASK_PROLOG.format(root=self.rig.root))
        return ("ProctrackType=proctrack/linuxproc\nTaskPlugin=task/affinity\n"
                f"TaskProlog={self.folder}/task-prolog")

    def configure(self):
        self.folder.mkdir()
        hardware = subprocess.check_output(["slurmd", "-C"], env=self.environment, text=True)
        plugins = self.mock_groups() if self.is_mock else self.real_groups()
        (self.folder / "slurm.conf").write_text(SETTINGS.format(
            folder=self.folder, plugins=plugins, node=self.node,
            hardware=hardware.splitlines()[0].split(maxsplit=1)[1]))
        (self.folder / "cgroup.conf").write_text(
            f"CgroupPlugin=cgroup/v1\nCgroupMountpoint={self.folder}/cgroup\n"
            f"ConstrainCores={'yes' if self.constrains_cores else 'no'}\n")
        prolog = MOCK_PROLOG.format(
            scope=self.scope, own="$cpus" * self.constrains_cores,
            numbers=" ".join(str(cpu) for core in cores() for cpu in core))
        benchmark = '[ "$SLURM_JOB_PARTITION" != benchmark ] || pollyufc'
        self.script("prolog", f"{prolog * self.is_mock}{benchmark} pause")
        self.script("epilog", f"rm -rf {self.scope}/job_$SLURM_JOB_ID\n" * self.is_mock +
                    f"{benchmark} resume\nexec pollyufc restore")

    def launch(self, *command):
        with (self.folder / f"{command[0]}.out").open("w") as log:
            self.daemons.append(subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stdin=subprocess.DEVNULL,
                stdout=log, stderr=log))
        return self.daemons[-1]

    def start(self):
        self.configure()
        files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
        (self.folder / "munge.key").write_bytes(os.urandom(128))
        (self.folder / "munge.key").chmod(0o600)
        self.launch("munged", "--foreground", "--origin=127.0.0.1",
                    *(f"--{option}={self.folder}/munge.{end}" for option, end in files.items()))
        until((self.folder / "munge.pid").exists, "munged")
        self.launch("slurmctld", "-D")
        self.await_node("unk")
        slurmd = self.launch("slurmd", "-D")
        self.await_node("idle")
        listeners = self.ask("ss", "--no-header", "--listening", "--numeric", "--tcp", "--udp")
        assert all(" 127.0.0.1:" in line for line in listeners.splitlines()), listeners
        if self.is_mock and "CoreSpec" in self.node:
            self.rig.write("fs/cgroup/system.slice/slurmd.service/cpuset.cpus",
                           ",".join(map(str, os.sched_getaffinity(slurmd.pid))))

    def run(self, *command, user=None, **options):
        return subprocess.run(command, env=self.environment, cwd=self.folder, text=True,
                              capture_output=True, timeout=2 * PATIENCE, **as_user(user),
                              **options)

    def ask(self, *command, user=None):
        result = self.run(*command, user=user)
        assert result.returncode == 0, result
        return result.stdout.strip()

    def await_node(self, state):
        until(lambda: self.run("sinfo", "--noheader", "--format=%t").stdout.startswith(state),
              f"the node to be {state}", period=0.1)

    def submit(self, *options, script="exec sleep 600"):
        """Returns a batch job's id once it runs."""
        job = self.ask("sbatch", "--parsable", "--output=/dev/null", *options,
                       f"--wrap={script}", user=NOBODY)
        until(lambda: f"{job}.batch" in self.ask("squeue", "--steps", "--format=%i").split()
              and "Prolog" not in self.ask("squeue", f"--job={job}", "--format=%r"),
              "the job to run", period=0.1)
        return job

    def step(self, *options):
        """A client of the governor, as the one task of a step."""
        return self.rig.puppet_run(["srun", "--quiet", "--ntasks=1", f"--chdir={self.folder}",
                                    *options, self.rig.puppet], self.environment, NOBODY)

    def cancel(self, *jobs):
        """Returns once the epilogs have run."""
        self.ask("scancel", *(jobs or ["--user", str(NOBODY)]))
        until(lambda: not (left := set(self.ask("squeue", "--noheader", "--format=%i").split()))
              or (jobs and not left & set(jobs)), "the jobs to end", period=0.1)

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.out"))

    def stop(self):
        while self.daemons:
            daemon = self.daemons.pop()
            daemon.terminate()
            daemon.wait(PATIENCE)
        for group in self.groups:
            for folder, _, _ in os.walk(group, topdown=False):
                until(lambda: not Path(folder, "tasks").read_text(), f"{folder} to be empty")
                os.rmdir(folder)
