"""Operators stay in charge."""

import json
import os
import signal
import struct
import time

from rig import DIE, MAX, MIN, NOBODY, UNCORE, Case, until


class Settings(Case):
    def test_floor_and_its_reload(self):
        self.rig.configure("[governor]\nlowest_cap_khz = 1550000\n")
        governor = self.rig.serve()
        self.rig.client(1200000)
        self.rig.await_limit(1600000)
        self.rig.configure("lowest_cap_khz = 1.8")
        governor.send_signal(signal.SIGHUP)
        until(lambda: "keeping the earlier" in self.rig.log.read_text(), "the complaint")
        self.assertEqual(self.rig.limit(), 1600000)
        self.rig.configure("lowest_cap_khz = 1800000")
        governor.send_signal(signal.SIGHUP)
        self.rig.await_limit(1800000)

    def test_observe_only(self):
        self.rig.configure("observe_only = yes")
        self.rig.client(1200000)
        domain = self.rig.await_state("observed")
        self.assertEqual((domain["wanted_khz"], domain["changes"], self.rig.limit()),
                         (1200000, 0, MAX))

    def test_skipped_domain(self):
        self.rig.add_domain("package_01_die_00")
        self.rig.configure(f"skip_domains = {DIE.upper()}, uncore7")
        self.rig.serve()
        self.rig.client(1200000)
        self.rig.await_limit(1200000, "package_01_die_00")
        self.assertEqual(self.rig.limit(), MAX)
        self.assertRegex("\n".join(self.rig.messages()), "^[^\n]*'uncore7', which is none[^\n]*$")

    def test_relative_path_reaches_a_governor_on_demand(self):
        self.rig.configure("lowest_cap_khz = 1500000")
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.rig.folder)
        self.rig.client(1200000, GOVERNOR_CONFIG=self.rig.config.name)
        self.rig.await_limit(1500000)

    def test_who_may_ask(self):
        self.rig.open_to_users()
        self.rig.configure(f"allow_users = 4242\nallow_groups = {NOBODY - 1}")
        self.rig.serve()
        stranger = self.rig.client(user=5151, opens=False)
        self.assertRegex(stranger("hold", 1200000, 0), "do not let user 5151 ask")
        self.assertRegex(self.rig.run("doctor", user=5151).stdout, "no +governor .* may not ask")
        self.assertRegex(self.rig.run("doctor", user=4242).stdout, "ok +governor")
        self.rig.client(1900000, user=5151)
        self.rig.client(1200000, user=4242)
        self.rig.await_limit(1200000)
        self.rig.client(1400000, user=NOBODY)
        self.rig.await_limit(1400000)

    def test_file_that_others_could_write_is_refused(self):
        self.rig.config.chmod(0o666)
        self.assert_fails(self.rig.run("serve"), "writable by others")
        self.rig.open_to_users()
        self.rig.config.chmod(0o644)
        os.chown(self.rig.config, NOBODY, -1)
        self.assert_fails(self.rig.run("serve"), "must be root's")

    def test_bad_options(self):
        self.assertRegex(self.rig.run("serve", "--backend=fast").stderr, "'fast'.*sysfs, msr")
        self.assertRegex(self.rig.run("serve", "--range=2").stderr, "MIN:MAX")
        self.assert_fails(self.rig.run("serve", "--config=/nowhere.ini"), "cannot read /nowhere")
        self.assert_fails(self.rig.run("serve", SYSFS_ROOT=self.rig.folder), "no uncore control")


class Control(Case):
    def test_someone_elses_limit_is_kept_under_and_restored(self):
        client = self.rig.client(1500000)
        self.rig.await_limit(1500000)
        self.rig.set_limit(2000000)
        self.rig.await_limit(1500000)
        self.rig.set_limit(1300000)
        until(lambda: self.rig.status()["domains"][0]["found_max_khz"] == 1300000, "the notice")
        client("request", 1000000)
        self.rig.await_limit(1000000)
        self.rig.set_limit(1100000, file="min_freq_khz")
        self.rig.await_limit(1100000)
        client.exit()
        self.assertEqual((self.rig.limit(file="min_freq_khz"), self.rig.limit()),
                         (1100000, 1300000))

    def test_pause_restores_at_once_and_outlasts_the_governor(self):
        governor = self.rig.serve()
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        self.assertEqual((self.rig.run("pause").returncode, self.rig.limit()), (0, MAX))
        client.exit()
        governor.terminate()
        governor.wait()
        self.rig.client(1300000)
        self.rig.await_state("paused")
        self.assert_stays(MAX)
        self.assertEqual(self.rig.run("resume").returncode, 0)
        self.rig.await_limit(1300000)

    def test_run_names_a_governor_that_will_not_cap(self):
        def result():
            work = [os.environ["MARKS"], "a", "1e12", "0", "0.05", "1"]
            run = json.loads(self.rig.run("run", "--json", *work).stdout)
            return [run[key] for key in ["backend", "was_capped", "capping", "reason"]]

        self.rig.serve()
        until(lambda: result() == ["sysfs", True, True, None], "a run that is capped")
        self.rig.run("pause")
        self.assertEqual(result(), ["sysfs", False, False, "the governor is paused"])

    def test_run_names_a_job_that_gets_no_cap(self):
        def reason(*wrapper):
            work = [*wrapper, os.environ["MARKS"], "a", "1e12", "0", "0.3", "1"]
            return json.loads(self.rig.run("run", "--json", "--", *work).stdout)["reason"] or ""

        self.rig.write("proc/self/cgroup", "0::/slurmstepd.scope/job_7/step_0/user/task_0")
        self.assertRegex(reason(), "^no governor is running.*batch job")
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < 2:
            self.skipTest("needs two CPUs")
        for cpu in cpus:
            self.rig.add_cpu(cpu, 0)
        self.rig.serve()
        until(lambda: "do not cover" in reason("taskset", "-c", str(cpus[0])), "the reason")

    def test_each_pause_needs_its_resume(self):
        self.rig.run("pause")
        self.rig.run("pause")
        self.rig.client(1300000)
        self.rig.await_state("paused")
        self.assertIn("Still paused, for 1 more", self.rig.run("resume").stdout)
        self.assert_stays(MAX)
        self.rig.run("pause")
        self.assertEqual(self.rig.run("resume", "--all").stdout, "Resumed.\n")
        self.rig.await_limit(1300000)

    def test_pause_without_a_governor(self):
        self.assertEqual(self.rig.run("pause").returncode, 0)
        self.assertIn("starts paused", self.rig.run("status").stdout)
        self.rig.client(1300000)
        self.rig.await_state("paused")

    def test_users_cannot_pause_pin_or_see_others(self):
        self.rig.open_to_users()
        self.rig.serve()
        self.assert_fails(self.rig.run("pause", user=NOBODY), "only root")
        self.assertRegex(self.rig.client(user=NOBODY, opens=False)("hold", 1200000, 1), "only root")
        self.rig.client(1200000)
        self.rig.await_limit(1200000)
        self.assertIsNone(self.rig.status(user=NOBODY)["clients"][0]["pid"])

    def test_status(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        self.assertRegex(self.rig.run("status").stdout,
                         rf"{DIE} +1.2 GHz +2.4 GHz +0.8 GHz +1.2 GHz +1 +granted(.|\n)*"
                         rf"{client.process.pid} +\d+ +in-region +1.2 GHz")

    def test_service_takes_over_from_a_governor_on_demand_but_not_from_a_service(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        governor = self.rig.serve()
        until(lambda: client("request", 1400000) and self.rig.limit() == 1400000, "the new cap")
        self.assert_fails(self.rig.run("serve"), f"already running, as process {governor.pid}")

    def test_hold_returns_once_it_is_in_force(self):
        tool = self.rig.client(opens=False)
        for khz, is_pinned, applied in [(1450000, 0, 1500000), (2000000, 1, 2000000),
                                        (100000, 1, MIN), (9000000, 0, MAX), (1000000, 1, 1000000)]:
            self.assertEqual(tool("hold", khz, is_pinned), str(applied))
            self.assertEqual((self.rig.limit(file="min_freq_khz"), self.rig.limit()),
                             (applied if is_pinned else MIN, applied))
        tool.exit()
        self.assertEqual((self.rig.limit(file="min_freq_khz"), self.rig.limit()), (MIN, MAX))

    def test_hold_says_why_it_is_not_in_force(self):
        self.rig.run("pause")
        self.assertRegex(self.rig.client(opens=False)("hold", 1200000, 0), "not held.*paused")

    def test_energy_is_coarse(self):
        self.rig.serve()
        tool = self.rig.client(opens=False)
        self.assertRegex(tool("energy"), "RAPL|powercap")
        zone = "class/powercap/intel-rapl:0"
        for file, value in [("name", "package-0"), ("max_energy_range_uj", 10**8),
                            ("energy_uj", 99 * 10**6)]:
            self.rig.write(f"{zone}/{file}", value)
        self.assertEqual(tool("energy"), "0 nan")
        self.rig.write(f"{zone}/energy_uj", 6654321)
        time.sleep(0.11)
        self.assertEqual(tool("energy"), "7 nan")


class Devices(Case):
    def test_refused_write_gets_one_message(self):
        self.rig.open_to_users()
        for package in [1, 2]:
            self.rig.add_domain(f"package_0{package}_die_00")
        self.rig.state.mkdir()
        for path in [self.rig.state, self.rig.root / UNCORE / DIE / "max_freq_khz"]:
            os.chown(path, NOBODY, -1)
        self.rig.serve(user=NOBODY)
        self.rig.client(1200000)
        self.rig.await_limit(1200000)
        self.assertRegex(self.rig.await_state("failed", 2)["problem"], "Permission denied")
        self.assertEqual(self.rig.messages(), [
            "pollyufc: package_01_die_00: cannot write the limit: Permission denied"])

    def test_msr_is_used_only_on_request(self):
        device = self.rig.root / "dev/cpu/0/msr"
        device.parent.mkdir(parents=True)
        found = bytes(0x620) + struct.pack("Q", 0xAB00000000_8C9B)
        device.write_bytes(found)
        client = self.rig.client(1500000)
        self.rig.await_limit(1500000)
        self.assertRegex(self.rig.client(opens=False, BACKEND="msr")("hold", 1500000, 0),
                         "uses the back end sysfs, not msr")
        client.exit()
        self.assertEqual(device.read_bytes(), found)
        client = self.rig.client(1500000, BACKEND="msr")
        until(lambda: device.read_bytes()[0x620:] == struct.pack("Q", 0xAB00000000_8C8F), "the cap")
        client.exit()
        self.assertEqual((device.read_bytes(), self.rig.limit()), (found, MAX))
