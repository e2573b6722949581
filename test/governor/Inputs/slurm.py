"""Jobs of a real Slurm, run by a user without rights, on a mock uncore of one socket.

Each case runs with the control groups that Slurm makes under version 1, where the machine has
that, and with a mock of those that it makes under version 2."""

import json
import os
import shutil
import signal
import sys
import time
import unittest

from cluster import Cluster, cores, has_version_1
from rig import DIE, MAX, MIN, NOBODY, UNCORE, Rig, until

CAP = 1200000


class Node(unittest.TestCase):
    """The tests of a class share a cluster. Each starts with an idle node and a new service."""

    is_mock = False
    options = {}

    @classmethod
    def setUpClass(cls):
        if len(cores()) < 2 or not (cls.is_mock or has_version_1()):
            raise unittest.SkipTest("needs two cores and, unless they are mocks, cgroups version 1")
        cls.rig = Rig()
        cls.addClassCleanup(cls.rig.__exit__)
        cls.rig.open_to_users()
        cls.rig.add_domain()
        cls.cpus = [cpu for core in cores() for cpu in core]
        for cpu in cls.cpus:
            cls.rig.add_cpu(cpu, 0)
        cls.cluster = Cluster(cls.rig, cls.is_mock, **cls.options)
        cls.addClassCleanup(cls.cluster.stop)
        try:
            cls.cluster.start()
        except AssertionError:
            print(cls.cluster.logs(), file=sys.stderr)
            raise

    def setUp(self):
        self.governor = self.rig.serve()

    def tearDown(self):
        self.cluster.cancel()
        self.rig.end_processes()
        self.cluster.await_node("idle")
        self.assertEqual(self.rig.limit(), MAX)

    def asking_step(self, *options, khz=CAP):
        step = self.cluster.step(*options)
        self.assertEqual([step("open"), step("request", khz)], ["ok", "ok"])
        return step

    def capped_job(self):
        job = self.cluster.submit("--exclusive")
        step = self.asking_step(f"--jobid={job}")
        self.rig.await_limit(CAP)
        return job, step

    def assert_uncovered(self, step):
        until(lambda: step("verdict") == "uncovered", "the verdict", period=0.05)
        self.assertEqual(self.rig.limit(), MAX)

    def assert_cap_outlasts_busy_cpus(self):
        for _ in range(100):
            self.rig.be_busy(self.cpus[0])
            self.assertEqual(self.rig.limit(), CAP)
            time.sleep(0.01)

    def doctor(self, *options):
        """What it finds in the way of a cap, from a step."""
        report = json.loads(self.cluster.ask("srun", "--ntasks=1", *options, "pollyufc", "doctor",
                                             "--json", user=NOBODY))
        lacks = [f"{check['detail']} -> {check['next_step']}" for check in report["checks"]
                 if not check["ok"] and check["name"] in ["governor", "cpus"]]
        self.assertEqual(report["can_cap"], not lacks)
        return "\n".join(lacks)


class Jobs(Node):
    def test_exclusive_job_is_capped_until_it_ends(self):
        self.assertEqual(self.doctor("--exclusive"), "")
        step = self.asking_step("--exclusive")
        self.rig.await_limit(CAP)
        step.exit()
        self.assertEqual(self.rig.limit(), MAX)

    def test_ranks_of_a_batch_job_get_the_cap_that_the_model_chooses(self):
        marks = shutil.copy(os.environ["MARKS"], self.rig.folder)
        self.cluster.submit("--exclusive", script=f"srun --ntasks=2 {marks} flops 1e13 0 60 1")
        until(lambda: self.rig.status()["client_count"] == 2, "both ranks", period=0.05)
        self.rig.await_limit(MIN)

    def test_run_does_not_take_srun_for_its_tasks(self):
        output = self.cluster.run("pollyufc", "run", "srun", "true", user=NOBODY)
        self.assertIn("has its tasks started elsewhere", output.stdout + output.stderr)

    def test_steps_of_one_core_have_their_jobs_cpus_and_the_highest_wins(self):
        one_core = [f"--jobid={self.cluster.submit('--exclusive')}", "--exact", "--cpus-per-task=1"]
        first = self.asking_step(*one_core)
        self.rig.await_limit(CAP)
        self.assert_cap_outlasts_busy_cpus()
        second = self.asking_step(*one_core, khz=1800000)
        self.rig.await_limit(1800000)
        second.exit()
        self.rig.await_limit(CAP)
        first.exit()
        self.assertEqual(self.rig.limit(), MAX)

    def test_jobs_that_share_a_socket_are_capped_only_if_all_ask(self):
        self.assertRegex(self.doctor("--cpus-per-task=1"), "uncovered.* -> Ask for whole sockets")
        first = self.asking_step("--cpus-per-task=1")
        other = self.cluster.submit(f"--cpus-per-task={len(self.cpus) - len(cores()[0])}")
        self.assert_uncovered(first)
        second = self.asking_step(f"--jobid={other}", khz=1500000)
        self.rig.await_limit(1500000)
        second.exit()
        self.rig.await_limit(MAX)

    def test_job_on_the_same_cpus_is_not_slowed(self):
        everything = ["--partition=crowded", f"--cpus-per-task={len(self.cpus)}"]
        self.asking_step(*everything)
        self.rig.await_limit(CAP)
        other = self.cluster.submit(*everything)
        until(lambda: self.rig.be_busy(self.cpus[0]) or self.rig.limit() == MAX, "the cap to go")
        self.cluster.cancel(other)
        self.rig.await_limit(CAP)
        self.assert_cap_outlasts_busy_cpus()

    def test_scancel(self):
        for options in [[], ["--signal=KILL"]]:
            job, _ = self.capped_job()
            self.cluster.ask("scancel", *options, job, user=NOBODY)
            self.rig.await_limit(MAX)
            self.cluster.cancel()

    def test_suspended_job_loses_its_cap_until_it_resumes(self):
        job, _ = self.capped_job()
        self.cluster.ask("scontrol", "suspend", job)
        self.rig.await_limit(MAX)
        self.cluster.ask("scontrol", "resume", job)
        self.rig.await_limit(CAP)

    def test_job_starts_no_governor_even_if_it_may_write_the_limits(self):
        self.governor.terminate()
        self.governor.wait()
        limit = self.rig.root / UNCORE / DIE / "max_freq_khz"
        limit.chmod(0o666)
        self.addCleanup(limit.chmod, 0o644)
        self.assertRegex(self.cluster.step("--exclusive")("open"), "batch job")
        self.cluster.cancel()
        self.assertRegex(self.doctor("--exclusive"), "batch job.* -> .*systemctl enable")

    def job_of_a_dead_governor(self):
        job, _ = self.capped_job()
        self.governor.send_signal(signal.SIGKILL)
        self.governor.wait()
        self.assertEqual(self.rig.limit(), CAP)
        return job

    def test_epilog_repairs_after_a_dead_governor(self):
        self.cluster.cancel(self.job_of_a_dead_governor())
        self.assertEqual(self.rig.limit(), MAX)

    def test_epilog_drains_a_node_that_it_cannot_repair(self):
        job = self.job_of_a_dead_governor()
        domain, away = self.rig.root / UNCORE / DIE, self.rig.folder / "offline"
        domain.rename(away)
        self.cluster.cancel(job)
        self.cluster.await_node("drain")
        away.rename(domain)
        self.assertEqual(self.rig.run("restore").returncode, 0)
        self.cluster.ask("scontrol", "update", "NodeName=localhost", "State=RESUME")

    def test_epilog_leaves_the_cap_of_another_job(self):
        self.rig.configure("require_cover = no")
        self.addCleanup(self.rig.configure, "")
        self.governor.send_signal(signal.SIGHUP)
        self.asking_step("--cpus-per-task=1")
        self.rig.await_limit(CAP)
        self.cluster.cancel(self.cluster.submit("--cpus-per-task=1"))
        status = self.rig.status()["domains"][0]
        self.assertEqual((status["max_khz"], status["changes"]), (CAP, 1))

    def test_pause_lasts_until_the_last_benchmark_ends(self):
        jobs = [self.cluster.submit("--partition=benchmark", "--cpus-per-task=1") for _ in "ab"]
        for job in jobs:
            self.assertTrue(self.rig.status()["paused"])
            self.cluster.cancel(job)
        self.assertFalse(self.rig.status()["paused"])


class ReservedCores(Node):
    options = {"node": "CoreSpecCount=1"}

    def test_job_need_not_cover_them(self):
        self.assertEqual(self.doctor("--exclusive"), "")
        _, step = self.capped_job()
        step.exit()
        self.assertEqual(self.rig.limit(), MAX)


class UnconstrainedCores(Node):
    """As Slurm is by default: a job's group inherits all CPUs."""

    options = {"constrains_cores": False}

    def test_pinned_task_does_not_own_the_socket(self):
        pinned = ["--cpus-per-task=1", "--cpu-bind=cores"]
        self.assertRegex(self.doctor(*pinned), "no cpuset.* -> .*ConstrainCores=yes")
        self.assert_uncovered(self.asking_step(*pinned))

    def test_task_on_all_cpus_is_capped_while_no_other_is_busy(self):
        self.asking_step(f"--cpus-per-task={len(self.cpus)}")
        self.rig.await_limit(CAP)
        until(lambda: self.rig.be_busy(self.cpus[0]) or self.rig.limit() == MAX, "the cap to go")


class MockJobs(Jobs):
    is_mock = True


class MockReservedCores(ReservedCores):
    is_mock = True


class MockUnconstrainedCores(UnconstrainedCores):
    is_mock = True
