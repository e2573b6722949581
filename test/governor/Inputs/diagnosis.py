"""The doctor finds the real reason for no cap, and the step that mends it."""

import errno
import json
import os
import shutil
import struct
import threading
import time

from rig import UNCORE, Case


class Diagnosis(Case):
    def assert_lack(self, name, pattern, **variables):
        report = json.loads(self.rig.run("doctor", "--json", **variables).stdout)
        check = next(check for check in report["checks"] if check["name"] == name)
        self.assertEqual((report["can_cap"], check["ok"]), (False, False), check)
        self.assertRegex(f"{check['detail']} -> {check['next_step']}", pattern)

    def assert_can_cap(self):
        report = json.loads(self.rig.run("doctor", "--json").stdout)
        self.assertTrue(report["can_cap"], report)

    def assert_not_compared(self, reason):
        """`run` names the same reason, and runs the program only once."""
        result = self.rig.run("run", "--compare", os.environ["MARKS"], "a", "1e9", "0", "0.05", "1")
        self.assertEqual(result.stdout.splitlines().count("done"), 1)
        self.assertRegex(result.stdout + result.stderr, f"no comparison was made: .*{reason}")

    def refuse(self, file, cause):
        self.rig.environment.update(LD_PRELOAD=os.environ["REFUSE"], REFUSED_FILE=file,
                                    REFUSED_ERRNO=cause)

    def without_device(self, cpu, modules):
        shutil.rmtree(self.rig.root / UNCORE, ignore_errors=True)
        self.rig.write("devices/system/cpu/modalias", f"cpu:type:x86,{cpu}:feature:,0000")
        self.rig.write(f"lib/modules/{os.uname().release}/modules.dep", "".join(
            f"kernel/drivers/platform/x86/{name}.ko.xz: kernel/lib/other.ko\n" for name in modules))

    def test_firmware_lock(self):
        self.rig.add_domain("uncore00", agent_types="core cache memory")
        before = self.rig.snapshot()
        self.assert_can_cap()
        self.assertEqual(self.rig.snapshot(), before)
        self.refuse("max_freq_khz", errno.EPERM)
        self.assert_lack("device", "uncore00.*EPERM.* -> .*BIOS")
        self.rig.serve()
        self.assert_lack("device", "uncore00.*EPERM.* -> .*BIOS")
        self.assert_not_compared("EPERM")

    def test_allowlist_of_msr_safe(self):
        device = self.rig.root / "dev/cpu/0/msr_safe"
        device.parent.mkdir(parents=True)
        device.write_bytes(bytes(0x620) + struct.pack("Q", 0x0C1E))
        self.refuse("msr_safe", errno.EACCES)
        self.assert_lack("device", "0x620 .*allowlist", BACKEND="msr")

    def test_intel_modules(self):
        self.without_device("ven0000fam0006mod00AD", ["intel-uncore-frequency"])
        self.assert_lack("device", "built without intel_uncore_frequency_tpmi")
        self.without_device("ven0000fam0006mod006A", ["intel-uncore-frequency"])
        self.assert_lack("device", "modprobe intel_uncore_frequency'")
        self.without_device("ven0000fam0006mod003F", [])
        self.assert_lack("device", "POLLYUFC_BACKEND=msr")

    def test_amd_modules(self):
        self.without_device("ven0002fam0019mod0001", ["amd_hsmp"])
        self.assert_lack("device", "this CPU is older")
        self.without_device("ven0002fam0019mod0011", [])
        self.assert_lack("device", "built without amd_hsmp")
        self.without_device("ven0002fam001Amod0002", ["amd_hsmp", "hsmp_acpi"])
        self.rig.write("module/amd_hsmp/version", "2.4")
        self.assert_lack("device", "is loaded and finds no device: enable HSMP in the BIOS")
        self.rig.write("bus/acpi/devices/AMDI0097:00/hid", "AMDI0097")
        self.assert_lack("device", "modprobe hsmp_acpi")

    def test_batch_job_without_the_service(self):
        self.rig.write("proc/self/cgroup", "0::/slurmstepd.scope/job_7/step_0/user/task_0")
        self.assert_lack("governor", "batch job.* -> .*systemctl enable --now")
        self.rig.serve()
        self.assert_can_cap()

    def test_service_of_another_prefix_is_enabled_by_its_path(self):
        self.rig.environment["SLURM_JOB_ID"] = "7"
        self.assert_lack("governor", f"--now {self.rig.program.parents[1]}/lib/.*pollyufc.service")

    def test_socket_is_open_to_all_with_an_old_c_library(self):
        self.refuse("nothing", 0)
        self.rig.serve()
        self.assertEqual(next(self.rig.state.glob("tree-*.sock")).stat().st_mode & 0o777, 0o666)

    def test_profile_that_sudo_hides(self):
        self.refuse("nothing", 0)
        self.rig.write("devices/system/cpu/modalias", "cpu:type:x86,ven0000fam0006mod0055:feature:")
        folder = self.rig.folder / "home/.config/pollyufc"
        folder.mkdir(parents=True)
        self.rig.environment.update(SUDO_USER="alice", MOCK_HOME=self.rig.folder / "home",
                                    HOME=self.rig.folder / "root", POLLYUFC_MACHINE=None)
        self.assertNotIn("sudo", self.rig.run("doctor").stdout)
        for name in ["machine.ini", "GenuineIntel-6-55.ini"]:
            (folder / name).touch()
            self.assertRegex(self.rig.run("doctor").stdout,
                             f"sudo +hides {folder / name}\n.*sudo POLLYUFC_MACHINE=")
            self.assertIn(f"--machine {folder / name}", self.rig.run("run", "true").stderr)

    def test_batch_job_without_a_cpuset(self):
        for cpu in [*os.sched_getaffinity(0), 8000]:
            self.rig.add_cpu(cpu, 0)
        self.rig.write("proc/self/cgroup", "0::/slurmstepd.scope/job_7/step_0/user/task_0")
        self.rig.serve()
        self.assert_lack("cpus", "no cpuset.* -> .*ConstrainCores=yes")

    def test_job_that_does_not_cover_the_socket(self):
        for cpu in [*os.sched_getaffinity(0), 8000]:
            self.rig.add_cpu(cpu, 0)
        self.assert_lack("cpus", "uncovered.* -> Ask for whole sockets")
        self.assert_not_compared("uncovered")
        self.rig.configure("reserved_cpus = 8000")
        self.rig.serve()
        self.assert_can_cap()

    def test_busy_neighbours(self):
        cpu = min(os.sched_getaffinity(0))
        self.rig.add_cpu(cpu, 0)
        is_done = threading.Event()

        def be_busy():
            while not is_done.wait(0.005):
                self.rig.write("proc/stat", f"cpu{cpu} {int(5000 * time.monotonic())} 0 0")

        neighbour = threading.Thread(target=be_busy)
        neighbour.start()
        self.addCleanup(neighbour.join)
        self.addCleanup(is_done.set)
        self.assert_lack("cpus", "other processes are busy")
