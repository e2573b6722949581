"""The link is a good guest in any program."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from rig import DIE, MAX, NOBODY, UNCORE, Case, Rig, children, kill, until


class Hosts(Case):
    def test_governor_is_no_child_and_has_none_of_the_hosts_files(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        self.assertEqual(client("children"), "none, 0 signals")
        pid = self.rig.status()["pid"]
        (watchdog,) = children(pid)
        pipes = [{os.readlink(fd) for fd in Path(f"/proc/{process}/fd").iterdir() if fd.is_fifo()}
                 for process in [pid, watchdog]]
        self.assertEqual(pipes, [{os.readlink(f"/proc/{watchdog}/fd/0")}] * 2)
        self.assertNotEqual(os.getsid(pid), os.getsid(0))

    def test_ranks_that_start_together_get_one_governor(self):
        clients = [self.rig.client(opens=False) for _ in range(8)]
        for client in clients:
            client.tell("open")
        self.assertEqual([client.answer() for client in clients], ["ok"] * 8)
        until(lambda: all(client("request", 1200000) for client in clients)
              and self.rig.status()["client_count"] == 8, "all to join", period=0.03)

    def test_forked_child_has_its_own_say(self):
        parent = self.rig.client(1200000)
        child = int(parent("fork", 1700000, 0))
        self.addCleanup(kill, child)
        self.rig.await_limit(1700000)
        kill(child)
        self.rig.await_limit(1200000)
        parent("fork-exit")
        self.assertEqual(self.rig.status()["client_count"], 1)

    def test_child_does_not_keep_a_dead_parents_cap(self):
        for is_raw in [0, 1]:
            parent = self.rig.client(1200000)
            self.rig.await_limit(1200000)
            self.addCleanup(kill, int(parent("fork", 0, is_raw)))
            parent.kill()
            self.rig.await_limit(MAX)

    def test_exec_ends_the_requests(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        client("exec")
        self.rig.await_limit(MAX)
        self.assertEqual(client("echo"), "echo")

    def test_host_that_closes_all_descriptors(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        client("close-all")
        self.rig.await_limit(MAX)
        until(lambda: client("request", 1500000) and self.rig.limit() == 1500000, "the new cap")
        self.assertEqual(client("count-own"), "13")
        client.exit()
        self.assertEqual(self.rig.limit(), MAX)

    def test_stopped_governor_does_not_hold_the_host_up(self):
        governor = self.rig.serve()
        early = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        governor.send_signal(signal.SIGSTOP)
        self.rig.client(1300000).exit()
        early("release")
        early.exit()
        governor.send_signal(signal.SIGCONT)
        self.rig.await_limit(MAX)

    def test_long_state_path(self):
        self.rig.state = self.rig.folder / ("long" * 50) / ("path" * 50)
        client = self.rig.client(1200000, STATE_DIR=self.rig.state)
        self.rig.await_limit(1200000)
        client.exit()

    def test_devices_that_share_a_state_folder_stay_apart(self):
        with Rig() as other:
            other.add_domain()
            self.rig.client(1200000)
            other.client(1500000, STATE_DIR=self.rig.state)
            simulated = self.rig.client(1800000, BACKEND="simulate")
            until(lambda: simulated("applied") == "1800000", "the simulated cap")
            self.rig.await_limit(1200000)
            other.await_limit(1500000)
            self.assertEqual(self.rig.status(BACKEND="simulate")["backend"], "simulate")

    def test_container_needs_only_the_socket(self):
        self.rig.serve()
        self.rig.client(1200000, SYSFS_ROOT=self.rig.folder / "empty")
        self.rig.await_limit(1200000)

    def test_without_a_device_the_calls_do_nothing(self):
        shutil.rmtree(self.rig.root / UNCORE)
        client = self.rig.client(opens=False)
        self.assertRegex(client("open"), "^no uncore control")
        self.assertEqual([client("request", 1200000), client("applied")], ["ok", "0"])
        client.exit()
        self.assertFalse(self.rig.state.exists())

    def test_without_the_command_the_reason_is_given(self):
        self.rig.environment["PATH"] = "/nowhere"
        self.assertRegex(self.rig.client(opens=False)("open"), "nor on PATH")

    def test_user_needs_a_service_for_the_hardware(self):
        self.rig.open_to_users()
        self.assertRegex(self.rig.client(user=NOBODY, opens=False)("open"), "Permission denied")
        self.rig.serve()
        self.rig.client(1200000, user=NOBODY)
        self.rig.await_limit(1200000)

    def test_anyone_can_simulate_with_no_set_up(self):
        for user, folder in [(0, None), (NOBODY, None), (NOBODY, "/run/rig/state")]:
            client = self.rig.isolated_client(user, BACKEND="simulate", STATE_DIR=folder)
            self.assertEqual([client("open"), client("request", 1500000)], ["ok", "ok"])
            until(lambda: client("applied") == "1500000", "the simulated cap")
            self.assertEqual(self.rig.limit(), MAX)

    def test_user_caps_a_tree_of_their_own_with_no_state_folder(self):
        os.chmod(self.rig.root / UNCORE / DIE / "max_freq_khz", 0o666)
        client = self.rig.isolated_client(NOBODY)
        self.assertEqual([client("open"), client("request", 1500000)], ["ok", "ok"])
        self.rig.await_limit(1500000)
        client.exit()
        self.assertEqual(self.rig.limit(), MAX)

    def test_set_uid_host_starts_no_governor(self):
        self.rig.open_to_users()
        os.chown(self.rig.puppet, NOBODY - 2, -1)
        self.rig.puppet.chmod(0o4755)
        if os.statvfs(self.rig.folder).f_flag & os.ST_NOSUID:
            self.skipTest("the folder's file system ignores set-uid")
        client = self.rig.isolated_client(NOBODY, BACKEND="simulate")
        self.assertRegex(client("open"), "set-uid program starts none")


class OnDemand(Case):
    """A program starts a governor only where that is invisible, and there to restore."""

    def wrapped(self, *wrapper):
        if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
            self.skipTest(f"cannot run {wrapper}")
        return self.rig.client(opens=False, wrapper=wrapper)

    def assert_needs_service(self, make_client, reason):
        self.assertRegex(make_client()("open"), f"^no governor is running, and .*{reason}")
        self.assertFalse(self.rig.state.exists())

    def test_subreaper_gets_a_cap_and_no_child(self):
        client = self.rig.client(opens=False)
        self.assertEqual([client("reap"), client("open"), client("reap")], ["0", "ok", "1"])
        client("request", 1200000)
        self.rig.await_limit(1200000)
        self.assertEqual(client("children"), "none, 0 signals")

    def test_subreaper_that_has_children_starts_none(self):
        client = self.rig.client(opens=False)
        client("reap")
        self.addCleanup(kill, int(client("fork", 0, 0)))
        self.assert_needs_service(lambda: client, "reaps orphans")

    def test_pid_namespace_that_the_device_outlives(self):
        for inside in [[], ["--mount-proc"], ["sh", "-c", '"$0"; exit'],
                       ["--mount-proc", "sh", "-c", '"$0"; exit']]:
            with self.subTest(inside):
                self.assert_needs_service(
                    lambda: self.wrapped("unshare", "-pf", "--kill-child", *inside), "container")
        self.rig.serve()
        client = self.wrapped("unshare", "-pf", "--kill-child")
        self.assertEqual([client("open"), client("request", 1200000)], ["ok", "ok"])
        self.rig.await_limit(1200000)
        client.kill()
        self.rig.await_limit(MAX)

    def test_mock_that_was_made_in_the_container_is_capped(self):
        client = self.wrapped("unshare", "-pf", "--kill-child", "--mount-proc", "sh", "-c",
                              f'sleep 0.05; touch {self.rig.root}; "$0"; exit')
        self.assertEqual([client("open"), client("request", 1200000)], ["ok", "ok"])
        self.rig.await_limit(1200000)

    def test_container_on_real_hardware(self):
        (self.rig.root / "proc/self/ns").mkdir()
        for kind in ["pid", "cgroup"]:
            link = self.rig.root / "proc/self/ns" / kind
            link.symlink_to(f"{kind}:[4026532400]")
            self.assert_needs_service(lambda: self.rig.client(opens=False), "container")
            link.unlink()

    def test_batch_job(self):
        for lines in ["0::/system.slice/slurmstepd.scope/job_7/step_0/user/task_0",
                      "0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_batch/user/task_0",
                      "7:cpuset:/\n6:freezer:/slurm/uid_1007/job_7/step_0\n0::/system.slice",
                      "4:cpuset:/pbs_jobs.service/jobid/12.server"]:
            self.rig.write("proc/self/cgroup", lines)
            self.assert_needs_service(lambda: self.rig.client(opens=False), "batch job")
        for lines in ["0::/scheduler/4711", "6:freezer:/torque/4711\n1:name=systemd:/system.slice"]:
            self.rig.write("proc/self/cgroup", lines)
            self.assert_needs_service(lambda: self.rig.client(opens=False), "control group")
        self.rig.write("proc/self/cgroup", "0::/")
        self.rig.environment["SLURM_JOB_ID"] = "7"
        self.assert_needs_service(lambda: self.rig.client(opens=False), "batch job")
        simulated = self.rig.client(1800000, BACKEND="simulate")
        until(lambda: simulated("applied") == "1800000", "the simulated cap")
        self.rig.serve()
        self.rig.client(1200000)
        self.rig.await_limit(1200000)

    def test_governor_in_another_network_namespace_does_not_cap(self):
        self.rig.write("proc/sys/net/core/somaxconn", 4096)
        self.assert_needs_service(lambda: self.rig.client(opens=False), "network namespace")
        self.rig.serve()
        self.rig.client(1200000)
        self.assertRegex(self.rig.await_state("failed")["problem"], "network namespace")
        self.assertEqual(self.rig.limit(), MAX)
        self.rig.write("proc/sys/net/core/netdev_max_backlog", 1000)
        self.rig.await_limit(1200000)

    def test_low_limits_of_the_program(self):
        self.assert_needs_service(lambda: self.wrapped("prlimit", "--nofile=10"), "ulimit -n")
        client = self.wrapped("prlimit", "--nofile=48", "--stack=131072")
        self.assertEqual([client("open"), client("request", 1200000)], ["ok", "ok"])
        self.rig.await_limit(1200000)

    def test_program_learns_why_it_was_refused(self):
        self.rig.serve()
        client = self.rig.client(1200000, BACKEND="hsmp")
        until(lambda: "uses the back end sysfs" in client("tend"), "the refusal")


class Linking(Case):
    """GUEST is a program that asks for 1.2 GHz, and lets go after its first line of input."""

    def test_guest(self):
        guest = subprocess.Popen(os.environ["GUEST"].split(),
                                 env=self.rig.environment_with({"CAP_KHZ": 1200000}),
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.rig.processes.append(guest)
        self.rig.await_limit(1200000)
        guest.stdin.write(b"\n")
        guest.stdout.readline()
        self.assertEqual(self.rig.limit(), MAX)
        guest.stdin.close()
        self.assertEqual(guest.wait(), 0)
