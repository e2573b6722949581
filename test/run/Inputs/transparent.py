"""Checks that a program cannot tell `pollyufc run` from its caller. With an argument, this script
is that program: it names each signal that it gets, and ends on SIGUSR2."""

import os
import signal
import subprocess
import sys

RUN = ["pollyufc", "run", "--"]
COUNTED = signal.SIGRTMIN + 1  # The kernel queues these, so none is merged.
CAUGHT = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1,
          signal.SIGALRM, signal.SIGWINCH, signal.SIGXCPU, COUNTED, COUNTED + 1, signal.SIGUSR2]


def serve():
    signal.pthread_sigmask(signal.SIG_BLOCK, CAUGHT)
    number = os.getpid()
    while number != signal.SIGUSR2:
        print(int(number), flush=True)
        number = signal.sigwait(CAUGHT)


def start(*options):
    job = subprocess.Popen(["pollyufc", "run", *options, sys.executable, __file__, "serve"],
                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                           preexec_fn=os.setpgrp)
    return job, int(job.stdout.readline())


def expect(job, number):
    line = job.stdout.readline()
    assert line == f"{int(number)}\n", (line, number)


def wait_for_state(pid, states):
    while True:
        try:
            with open(f"/proc/{pid}/stat") as stat:
                state = stat.read().rpartition(") ")[2][0]
        except (FileNotFoundError, ProcessLookupError):
            state = "Z"
        if state in states:
            return
        signal.sigtimedwait([], 0.01)


def check_signals():
    job, program = start("--compare")
    for number in CAUGHT[:-1] * 2:
        job.send_signal(number)
        expect(job, number)
    for _ in range(3):
        os.killpg(job.pid, COUNTED)
        expect(job, COUNTED)
        job.send_signal(COUNTED + 1)  # A second copy would come before this one.
        expect(job, COUNTED + 1)
    for stop, send in [(signal.SIGTSTP, os.killpg), (signal.SIGTSTP, os.kill),
                       (signal.SIGSTOP, os.killpg)]:
        for resume in [os.killpg, os.kill]:
            send(job.pid, stop)
            assert os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1]) == stop
            wait_for_state(program, "T")
            resume(job.pid, signal.SIGCONT)
            job.send_signal(COUNTED)
            expect(job, COUNTED)
    for _ in range(20):  # The group stops while the command is deciding about a signal.
        job.send_signal(COUNTED)
        signal.sigtimedwait([], 0.005)
        os.killpg(job.pid, signal.SIGSTOP)
        os.waitpid(job.pid, os.WUNTRACED)
        job.send_signal(signal.SIGCONT)
        expect(job, COUNTED)
        job.send_signal(COUNTED + 1)
        expect(job, COUNTED + 1)
    job.send_signal(signal.SIGUSR2)
    assert "no comparison was made: the first run got signal" in job.communicate()[0]
    assert job.returncode == 0


def check_kill():
    job, program = start()
    job.kill()
    job.communicate()
    wait_for_state(program, "Z")


def same(script, prepare=None):
    """What the script prints comes first, and how it ends is how the command does."""
    alone, under = (subprocess.run([*launcher, *script], preexec_fn=prepare, close_fds=False,
                                   stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
                    for launcher in ([], RUN))
    assert under.stdout.startswith(alone.stdout + b"\n" * bool(alone.stdout)), (alone, under)
    assert under.returncode == alone.returncode, (alone, under)


def odd_signals():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM])
    for number in [signal.SIGCHLD, signal.SIGPIPE, signal.SIGHUP]:
        signal.signal(number, signal.SIG_IGN)


def odd_descriptors():
    os.dup2(1, 7)
    os.close(0)
    os.close(2)


def check_inheritance():
    for prepare in [None, odd_signals]:
        same(["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"], prepare)
    for prepare in [None, odd_descriptors]:
        same(["ls", "/proc/self/fd"], prepare)
    same(["sh", "-c", "exit 143"])
    same(["sh", "-c", "kill -TERM $$"])
    same(["sh", "-c", "kill -KILL $$"])
    same(["true"], lambda: os.close(1))
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*RUN, "true"], stdout=writer).returncode == 0


if sys.argv[1:]:
    serve()
else:
    signal.alarm(300)
    check_inheritance()
    check_signals()
    check_kill()
