"""Which limit a domain gets."""

import os
import signal
import time
from pathlib import Path

from rig import DIE, MAX, MIN, NO_CAP, Case, until


class Rule(Case):
    def test_highest_request_wins(self):
        low = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        high = self.rig.client(1800000)
        self.rig.await_limit(1800000)
        until(lambda: low("applied") == "1800000", "the client to learn the limit")
        high("request", NO_CAP)
        self.rig.await_limit(MAX)
        high.exit()
        self.rig.await_limit(1200000)

    def test_request_is_rounded_up_and_kept_within_the_limits_found(self):
        client = self.rig.client(1230000)
        self.rig.await_limit(1300000)
        client("request", 1)
        self.rig.await_limit(MIN)
        client("request", 2900000)
        self.rig.await_limit(MAX)
        self.assert_stays(MAX)

    def test_release_lifts_the_cap_after_the_hold(self):
        self.rig.configure("hold_ms = 200")
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        start = time.monotonic()
        client("release")
        self.rig.await_limit(MAX)
        self.assertGreater(time.monotonic() - start, 0.15)

    def test_request_ends_at_its_time_without_a_word(self):
        client = self.rig.client()
        until(lambda: client("request", 1200000, 700) and self.rig.limit() == 1200000, "the cap")
        self.rig.await_limit(MAX)
        self.assertEqual(client("verdict"), "granted")

    def test_running_process_lifts_the_cap_and_a_blocked_one_does_not(self):
        self.rig.client(1200000)
        neighbour = self.rig.client()
        self.rig.await_limit(1200000)
        neighbour("run")
        self.rig.await_limit(MAX)
        self.rig.await_state("needed")
        neighbour("applied")
        self.rig.await_limit(1200000)

    def test_rank_that_spins_in_a_wait_casts_no_vote(self):
        worker = self.rig.client(1500000)
        rank = self.rig.client(opens=False)
        rank("rank")
        rank("open")
        rank("request", 2000000)
        self.rig.await_limit(2000000)
        rank("wait")
        self.rig.await_limit(1500000)
        worker("release")
        self.rig.await_limit(MIN)
        rank("applied")
        self.rig.await_limit(2000000)

    def test_process_without_peers_cannot_wait_and_run(self):
        self.rig.client(1500000)
        other = self.rig.client(1800000)
        self.rig.await_limit(1800000)
        other("wait")
        self.rig.await_limit(MAX)

    def test_process_learns_of_its_neighbours(self):
        client = self.rig.client(1500000)
        neighbours = [self.rig.client(1500000) for _ in range(2)]
        until(lambda: client("neighbours") == "2", "two neighbours")
        neighbours[0].exit()
        until(lambda: client("neighbours") == "1", "one neighbour")

    def test_process_on_a_tickless_cpu_is_judged_by_its_state(self):
        self.rig.write("devices/system/cpu/nohz_full", "0-8191")
        self.test_running_process_lifts_the_cap_and_a_blocked_one_does_not()

    def test_threads_vote_and_may_end_inside_a_region(self):
        client = self.rig.client(1200000)
        client("threads", 1700000, -1, 8)
        self.rig.await_limit(1700000)
        client("join")
        self.rig.await_limit(1200000)

    def test_threads_beyond_the_board_ask_for_no_cap(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        client("threads", 1200000, -1, 1024)
        self.rig.await_limit(MAX)
        client("join")
        self.rig.await_limit(1200000)

    def test_requests_must_fill_most_of_the_time(self):
        self.rig.configure("hold_ms = 100")
        client = self.rig.client()
        client("repeat", 1200000, 20, 5000)
        time.sleep(0.4)
        self.assertEqual(self.rig.status()["domains"][0]["changes"], 0)
        client("repeat", 1200000, 200, 20)
        self.rig.await_limit(1200000)

    def test_suspended_job_loses_its_cap_until_it_goes_on(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        client.process.send_signal(signal.SIGSTOP)
        self.rig.await_limit(MAX)
        client.process.send_signal(signal.SIGCONT)
        self.rig.await_limit(1200000)

    def test_frozen_job_loses_its_cap_until_it_thaws(self):
        self.rig.write("proc/self/cgroup", "0::/system.slice/paused.scope")
        events = "fs/cgroup/system.slice/paused.scope/cgroup.events"
        self.rig.client(1200000)
        self.rig.await_limit(1200000)
        self.rig.write(events, "populated 1\nfrozen 1")
        self.rig.await_limit(MAX)
        self.rig.write(events, "populated 1\nfrozen 0")
        self.rig.await_limit(1200000)

    def test_governor_sleeps_while_nobody_wants_a_cap(self):
        governor = self.rig.serve()
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        client("release")
        self.rig.await_limit(MAX)

        def slept():
            before = Path(f"/proc/{governor.pid}/schedstat").read_text()
            time.sleep(0.6)
            return Path(f"/proc/{governor.pid}/schedstat").read_text() == before

        until(slept, "the governor to sleep")
        client("request", 1300000)
        self.rig.await_limit(1300000)


class Cover(Case):
    OTHER = "package_01_die_01"

    def setUp(self):
        super().setUp()
        self.cpus = sorted(os.sched_getaffinity(0))[:2]
        if len(self.cpus) < 2:
            self.skipTest("needs two CPUs")
        self.rig.add_domain(self.OTHER)

    def test_only_the_domains_of_the_whole_process_are_capped(self):
        self.rig.add_cpu(self.cpus[0], 0, 0)
        self.rig.add_cpu(self.cpus[1], 1, 1)
        client = self.rig.client(1200000, cpu=self.cpus[0])
        self.rig.await_limit(1200000)
        self.assert_stays(MAX, self.OTHER)
        client("threads", 0, self.cpus[1], 1)
        self.rig.await_limit(1200000, self.OTHER)

    def test_each_domain_has_its_own_limit(self):
        for package, cpu in enumerate(self.cpus):
            self.rig.add_cpu(cpu, package, package)
        self.rig.client(1200000, cpu=self.cpus[0])
        self.rig.client(1900000, cpu=self.cpus[1])
        self.rig.await_limit(1200000, DIE)
        self.rig.await_limit(1900000, self.OTHER)

    def test_jobs_must_cover_the_domain_together(self):
        for cpu in self.cpus:
            self.rig.add_cpu(cpu, 0)
        self.rig.client(1200000, cpu=self.cpus[0])
        self.rig.await_state("uncovered")
        self.assertEqual(self.rig.limit(), MAX)
        second = self.rig.client(cpu=self.cpus[1])
        self.rig.await_limit(1200000)
        self.assertEqual(self.rig.limit(self.OTHER), MAX)
        second.exit()
        self.rig.await_limit(MAX)

    def test_operator_may_waive_the_cover(self):
        self.rig.configure("require_cover = no")
        for cpu in self.cpus:
            self.rig.add_cpu(cpu, 0)
        self.rig.client(1200000, cpu=self.cpus[0])
        self.rig.await_limit(1200000)

    def one_socket(self, group):
        for cpu in self.cpus:
            self.rig.add_cpu(cpu, 0)
        self.rig.write("proc/self/cgroup", f"0::/{group}")

    def add_cpuset(self, group, own):
        everything = ",".join(map(str, self.cpus))
        self.rig.write(f"fs/cgroup/{group}/cpuset.cpus", everything if own else "")
        self.rig.write(f"fs/cgroup/{group}/cpuset.cpus.effective", everything)

    def be_busy(self):
        self.rig.be_busy(self.cpus[1])

    def test_pinned_process_in_an_inherited_cpuset_covers_nothing(self):
        self.one_socket("user.slice")
        self.add_cpuset("user.slice", own=False)
        client = self.rig.client(1200000, cpu=self.cpus[0])
        until(lambda: client("verdict") == "uncovered", "the verdict")
        self.assert_stays(MAX)

    def test_busy_neighbour_lifts_the_cap_of_an_unpinned_process(self):
        self.one_socket("")
        self.rig.client(1200000)
        self.rig.await_limit(1200000)
        until(lambda: self.be_busy() or self.rig.limit() == MAX, "the neighbour to count")
        self.rig.await_limit(1200000)

    def test_batch_job_covers_its_socket_from_any_step(self):
        self.one_socket("slurmstepd.scope/job_7/step_0/user/task_0")
        self.add_cpuset("slurmstepd.scope/job_7", own=True)
        self.rig.serve()
        self.rig.client(1200000, cpu=self.cpus[0])
        until(lambda: self.be_busy() or self.rig.limit() == 1200000, "the cap")

    def test_batch_job_that_shares_its_cpus_is_watched(self):
        self.test_batch_job_covers_its_socket_from_any_step()
        self.add_cpuset("slurmstepd.scope/job_8", own=True)
        until(lambda: self.be_busy() or self.rig.limit() == MAX, "the other job to count")
        self.rig.await_limit(1200000)

    def test_job_on_another_socket_that_uses_the_memory_lifts_the_cap(self):
        self.test_batch_job_covers_its_socket_from_any_step()
        self.rig.write("devices/system/node/node0/cpulist", ",".join(map(str, self.cpus)))
        other = "fs/cgroup/slurmstepd.scope/job_8"
        for file in ["cpuset.cpus", "cpuset.cpus.effective"]:
            self.rig.write(f"{other}/{file}", 8000)
        self.rig.write(f"{other}/memory.numa_stat", f"anon N0={2**30} N1={2**30}")
        self.rig.await_limit(MAX)
        self.assertIn("another socket uses its memory", self.rig.run("doctor").stdout)
        self.rig.write(f"{other}/memory.numa_stat", f"anon N0=4096 N1={2**30}")
        self.rig.await_limit(1200000)

    def test_reserved_cpus_need_no_cover(self):
        self.one_socket("")
        self.rig.configure(f"reserved_cpus = {self.cpus[1]}")
        self.rig.client(1200000, cpu=self.cpus[0])
        self.rig.await_limit(1200000)

    def test_hold_waits_for_the_first_look_at_the_neighbours(self):
        self.one_socket("")
        self.assertEqual(self.rig.client(opens=False)("hold", 1500000, 0), "1500000")
