"""Mock sysfs trees, and the governors and clients that a test runs on them."""

import functools
import json
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

UNCORE = "devices/system/cpu/intel_uncore_frequency"
DIE = "package_00_die_00"
MIN, MAX = 800000, 2400000
NO_CAP = 2**32 - 1
NOBODY = 65534
# Only a failing test waits this long, so it can allow for a machine that is very busy.
PATIENCE = 30


def until(condition, what, period=0.003):
    """Waits for `condition` to give something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(period)
    return result


def children(pid):
    try:
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except OSError:
        return []


def kill(pid, number=signal.SIGKILL):
    """Signals a process that is no child of ours, and waits until it has ended."""
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return
    try:
        signal.pidfd_send_signal(handle, number)
    except ProcessLookupError:
        pass
    select.select([handle], [], [], PATIENCE)
    os.close(handle)


def kill_governor(pid):
    """Also waits for the repair that follows the end of one on demand."""
    watchdogs = children(pid)
    kill(pid)
    for watchdog in watchdogs:
        kill(watchdog, 0)


def as_user(user):
    return {} if user is None else {"user": user, "group": user, "extra_groups": [user - 1]}


@functools.cache
def can_act_as_others():
    """Root in a container may lack the capabilities, or the user ids."""
    try:
        with tempfile.NamedTemporaryFile() as file:
            os.chown(file.name, NOBODY, -1)
            os.chmod(file.name, 0o400)
            os.close(os.open(file.name, os.O_RDWR))
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **as_user(NOBODY)) as other:
            other.terminate()
    except OSError:
        return False
    return True


class Puppet:
    """A client, as in puppet.c. Calling it gives a command, and returns the answer."""

    def __init__(self, command, environment, user):
        self.process = subprocess.Popen(
            command, env=environment, text=True, bufsize=1, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, **as_user(user))

    def tell(self, *words):
        print(*words, file=self.process.stdin)

    def answer(self):
        return self.process.stdout.readline().strip()

    def __call__(self, *words):
        self.tell(*words)
        return self.answer()

    def exit(self):
        self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0, self.process.returncode

    def kill(self):
        self.process.kill()
        self.process.wait()


class Rig:
    """A folder with a tree, a state folder and settings. Nothing that it runs can see the real
    machine's. Closing it ends every process that it started."""

    def __init__(self, build=None):
        build = Path(build or os.environ["BUILD"]).resolve()
        # Other users must read the tree, and cannot reach lit's own temporary folder.
        os.umask(0o022)
        self.folder = Path(tempfile.mkdtemp(prefix="pollyufc-test-", dir="/tmp")).resolve()
        self.folder.chmod(0o755)
        self.root, self.state = self.folder / "sys", self.folder / "state"
        self.program = build / "bin/pollyufc"
        self.puppet = build / "test/unit/governor/governor_puppet"
        self.config = self.folder / "governor.ini"
        self.log = self.folder / "log"
        self.processes = []
        self.configure("")
        self.write("proc/self/cgroup", "0::/")
        self.environment = {
            "PATH": f"{self.program.parent}:/usr/bin:/bin",
            "POLLYUFC_SYSFS_ROOT": str(self.root),
            "POLLYUFC_STATE_DIR": str(self.state),
            "POLLYUFC_GOVERNOR_CONFIG": str(self.config),
            "POLLYUFC_MACHINE": "skylake-sp",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.end_processes()
        shutil.rmtree(self.folder)

    def end_processes(self):
        while self.processes:
            process = self.processes.pop()
            process.kill()
            process.wait()
            for pipe in filter(None, [process.stdin, process.stdout]):
                pipe.close()
        for pid in self.governor_pids():
            kill_governor(pid)

    def governor_pids(self):
        """Those that listen in our own state folder."""
        pids = set()
        for path in list(self.state.glob("*.sock")):
            with self.connect(path) as line:
                try:
                    line.send(message(STATUS))
                    pids.add(struct.unpack_from("i", line.recv(65536), REPLY_BYTES)[0])
                except (OSError, struct.error):
                    pass
        return pids

    def connect(self, path=None):
        """A raw connection to our governor, which is left unconnected if none listens."""
        path = path or next(self.state.glob("tree-*.sock"))
        line = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        line.settimeout(PATIENCE)
        folder = os.open(path.parent, os.O_PATH)
        line.connect_ex(min(str(path), f"/proc/self/fd/{folder}/{path.name}", key=len))
        os.close(folder)
        return line

    def open_to_users(self):
        """Copies the programs out of the build folder, which other users may not reach."""
        if not can_act_as_others():
            raise unittest.SkipTest("only root, with its usual rights, can act as another user")
        if self.program.parent == self.folder:
            return
        governor = Path(shutil.copy(f"{self.program}-governor", self.folder))
        self.program = Path(shutil.copy(self.program, self.folder))
        self.puppet = Path(shutil.copy(self.puppet, self.folder))
        for program in [self.program, governor, self.puppet]:
            program.chmod(0o755)
        self.environment["PATH"] = str(self.folder)

    def isolated_client(self, user, **variables):
        """A client whose default state folders are empty and its own. It sees ours in /run/rig."""
        self.open_to_users()
        script = (f"mount -t tmpfs none /run && mkdir /run/rig && mount -B {self.folder} /run/rig "
                  "&& mount -t tmpfs none /tmp")
        if subprocess.run(["unshare", "-m", "sh", "-c", script], capture_output=True).returncode:
            raise unittest.SkipTest("needs a mount namespace")
        script += f" && exec setpriv --reuid={user} /run/rig/{self.puppet.name}"
        environment = self.environment_with({"STATE_DIR": None, "SYSFS_ROOT": "/run/rig/sys",
                                             "GOVERNOR_CONFIG": "/run/rig/governor.ini",
                                             **variables})
        return self.puppet_run(["unshare", "-m", "sh", "-c", script],
                               {**environment, "PATH": "/run/rig:/usr/bin:/bin"}, None)

    def puppet_run(self, command, environment, user):
        puppet = Puppet(command, environment, user)
        self.processes.append(puppet.process)
        return puppet

    def configure(self, text):
        self.config.write_text(text)
        self.config.chmod(0o644)

    def write(self, path, value):
        """Replaces a file of the tree in one step, as a write to sysfs is."""
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / "draft").write_text(f"{value}\n")
        (self.root / "draft").rename(self.root / path)

    def add_domain(self, name=DIE, low=MIN, high=MAX, **more):
        files = {"min_freq_khz": low, "max_freq_khz": high, "initial_min_freq_khz": 700000,
                 "initial_max_freq_khz": 3000000, **more}
        for file, value in files.items():
            self.write(f"{UNCORE}/{name}/{file}", value)

    def add_cpu(self, cpu, package, die=0):
        self.write("proc/stat", "cpu  0 0 0 0")
        self.write(f"devices/system/cpu/cpu{cpu}/topology/physical_package_id", package)
        self.write(f"devices/system/cpu/cpu{cpu}/topology/die_id", die)

    def be_busy(self, cpu):
        """To be called again and again: a neighbour has that CPU to itself."""
        self.write("proc/stat", f"cpu  0 0 0\ncpu{cpu} {int(100 * time.time())} 0 0")

    def limit(self, name=DIE, file="max_freq_khz"):
        """A read that overlaps a write may see a mixture of both values in a plain file."""
        path = self.root / UNCORE / name / file
        while (text := path.read_text()) != path.read_text():
            pass
        return int(text)

    def set_limit(self, khz, name=DIE, file="max_freq_khz"):
        self.write(f"{UNCORE}/{name}/{file}", khz)

    def await_limit(self, khz, name=DIE):
        until(lambda: self.limit(name) == khz, f"{khz} in {name}")

    def snapshot(self):
        return {str(path.relative_to(self.root)): path.read_bytes()
                for path in self.root.rglob("*") if path.is_file()}

    def environment_with(self, changes):
        merged = {**self.environment, **{f"POLLYUFC_{k}": v for k, v in changes.items()}}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run(self, *arguments, user=None, **variables):
        return subprocess.run(
            [self.program, *arguments], env=self.environment_with(variables), text=True,
            capture_output=True, timeout=PATIENCE, **as_user(user))

    def status(self, **variables):
        return json.loads(self.run("status", "--json", **variables).stdout)

    def await_state(self, state, index=0):
        return until(lambda: (domain := self.status()["domains"][index]).get("state") == state
                     and domain, f"the state {state}", period=0.03)

    def serve(self, *arguments, user=None, **variables):
        with self.log.open("w") as log:
            self.processes.append(subprocess.Popen(
                [self.program, "serve", *arguments], env=self.environment_with(variables),
                stderr=log, **as_user(user)))
        until(lambda: ".sock" in self.log.read_text(), "the governor to listen")
        return self.processes[-1]

    def messages(self):
        """What the last governor said, besides that it started."""
        return [line for line in self.log.read_text().splitlines() if not line.endswith(".sock")]

    def client(self, khz=None, cpu=None, user=None, opens=True, wrapper=(), **variables):
        puppet = self.puppet_run([*wrapper, self.puppet], self.environment_with(variables), user)
        if cpu is not None:
            puppet("pin", cpu)
        if opens:
            answer = puppet("open")
            assert answer == "ok", answer
        if khz:
            assert puppet("request", khz) == "ok"
        return puppet


# The protocol, written out again so that a change to it shows.
JOIN, WAKE, STATUS, HOLD, PIN, ENERGY, PAUSE, RESUME, DISMISS = range(1, 10)
REPLY_BYTES = 524
BOARD_BYTES = 69696


def message(verb, version=1, khz=0):
    return struct.pack("4s6I", b"PUFC", version, verb, 0, 0, 0, khz)


class Case(unittest.TestCase):
    """Each test has a rig of its own, with one die."""

    def setUp(self):
        self.rig = Rig()
        self.addCleanup(self.rig.__exit__)
        self.rig.add_domain()

    def assert_stays(self, khz, name=DIE):
        for _ in range(30):
            self.assertEqual(self.rig.limit(name), khz)
            time.sleep(0.004)

    def assert_fails(self, result, pattern):
        self.assertEqual(result.returncode, 1, result)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertRegex(result.stderr, pattern)
