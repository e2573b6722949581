"""The limits come back, however a client or a governor ends."""

import os
import re
import shutil
import signal

from rig import DIE, MAX, UNCORE, Case, children, kill, kill_governor, until

SECOND = "package_01_die_00"


class Recovery(Case):
    def crash(self):
        """Leaves a cap of 1.2 GHz and its journal behind, and returns the journal."""
        governor = self.rig.serve()
        client = self.rig.client(1200000)
        until(lambda: client("applied") == "1200000", "the cap")
        governor.kill()
        governor.wait()
        client.kill()
        return next(self.rig.state.glob("*.journal"))

    def test_limit_is_back_when_a_program_has_exited(self):
        before = self.rig.snapshot()
        client = self.rig.client(900000)
        self.rig.await_limit(900000)
        client.exit()
        self.assertEqual(self.rig.snapshot(), before)
        until(lambda: not any(self.rig.state.iterdir()), "the idle governor to leave")

    def test_killed_client(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        client.kill()
        self.rig.await_limit(MAX)

    def test_governor_restores_when_it_is_ended(self):
        for number in [signal.SIGTERM, signal.SIGINT]:
            governor = self.rig.serve()
            self.rig.client(1200000)
            self.rig.await_limit(1200000)
            governor.send_signal(number)
            self.assertEqual(governor.wait(), 0)
            self.assertEqual((self.rig.limit(), list(self.rig.state.iterdir())), (MAX, []))

    def test_restore_repairs_given_only_the_folder(self):
        self.crash()
        self.assertTrue(self.rig.status()["needs_restore"])
        self.assertRegex(self.rig.run("doctor").stdout, "no +limits .*died.*\n.*pollyufc restore")
        self.assertEqual(self.rig.run("restore", SYSFS_ROOT=None).returncode, 0)
        self.assertEqual(self.rig.limit(), MAX)
        self.assertEqual(self.rig.run("restore").stdout, "Nothing to restore.\n")

    def test_next_start_repairs_even_with_broken_settings(self):
        self.crash()
        self.rig.configure("hold_ms = soon")
        self.assertEqual(self.rig.run("serve").returncode, 1)
        self.assertEqual(self.rig.limit(), MAX)

    def test_restore_leaves_a_living_governor_alone(self):
        self.rig.client(1200000)
        self.rig.await_limit(1200000)
        result = self.rig.run("restore")
        self.assertEqual((result.returncode, self.rig.limit()), (0, 1200000))
        self.assertIn("is running", result.stdout)

    def test_governor_on_demand_that_is_killed_with_its_program(self):
        for lost_watchdogs in range(3):
            client = self.rig.client(1200000)
            self.rig.await_limit(1200000)
            governor = self.rig.status()["pid"]
            for _ in range(lost_watchdogs):
                (watchdog,) = children(governor)
                kill(watchdog)
                until(lambda: set(children(governor)) - {watchdog}, "a new watchdog")
            self.rig.status()
            os.killpg(governor, signal.SIGSTOP)
            client.kill()
            os.killpg(governor, signal.SIGKILL)
            self.rig.await_limit(MAX)
            until(lambda: not any(self.rig.state.iterdir()), "the journal to go")

    def test_watchdog_leaves_with_its_governor(self):
        client = self.rig.client(1200000)
        governor = self.rig.status()["pid"]
        (watchdog,) = children(governor)
        client.exit()
        kill(governor, 0)
        self.assertFalse(os.path.exists(f"/proc/{watchdog}"))

    def test_program_that_outlives_its_governor_repairs_at_exit(self):
        governor = self.rig.serve()
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        kill(governor.pid)
        client.exit()
        self.assertEqual(self.rig.limit(), MAX)

    def test_client_replaces_a_dead_governor(self):
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        kill_governor(self.rig.status()["pid"])
        until(lambda: client("request", 1600000) and self.rig.limit() == 1600000, "the new cap")
        client.exit()
        self.assertEqual(self.rig.limit(), MAX)

    def test_limit_changed_after_the_crash_stays(self):
        self.crash()
        self.rig.set_limit(2000000)
        self.assertEqual(self.rig.run("restore").returncode, 0)
        self.assertEqual(self.rig.limit(), 2000000)

    def test_one_failed_restore_does_not_stop_the_others(self):
        self.rig.add_domain(SECOND)
        self.crash()
        folder = self.rig.root / UNCORE / DIE
        folder.rename(self.rig.folder / "offline")
        self.assert_fails(self.rig.run("restore"), f"{DIE}: cannot restore.*offline")
        self.assertEqual(self.rig.limit(SECOND), MAX)
        (self.rig.folder / "offline").rename(folder)
        self.assertEqual(self.rig.run("restore").returncode, 0)
        self.assertEqual(self.rig.limit(), MAX)

    def test_damaged_journal_is_reported_once_and_its_copy_restores(self):
        for damage in [lambda text: text.replace("2400000", "2300000"), lambda text: "",
                       lambda text: text[:40], lambda text: "\0" * len(text)]:
            journal = self.crash()
            journal.write_text(damage(journal.read_text()))
            result = self.rig.run("restore")
            self.assertEqual((result.returncode, self.rig.limit()), (0, MAX))
            self.assertRegex(result.stderr, "^[^\n]*damaged.*its copy\n$")
            self.assertEqual(self.rig.run("restore").stdout, "Nothing to restore.\n")

    def test_deleted_journal(self):
        self.crash().unlink()
        self.assertEqual((self.rig.run("restore").returncode, self.rig.limit()), (0, MAX))

    def test_damaged_journal_without_a_copy(self):
        for damage, khz in [(lambda text: text[:-9], MAX),
                            (lambda text: text.replace("2400000", "9400000"), 3000000),
                            (lambda text: "", 3000000)]:
            self.rig.set_limit(MAX)
            journal = self.crash()
            journal.with_suffix(".copy").unlink()
            journal.write_text(damage(journal.read_text()))
            self.assertEqual((self.rig.run("restore").returncode, self.rig.limit()), (0, khz))

    def test_newer_journal_is_refused_and_kept(self):
        journal = self.crash()
        journal.write_text(re.sub("journal 1", "journal 2", journal.read_text()))
        for command in ["restore", "serve"]:
            self.assert_fails(self.rig.run(command), "version 2.*version 1")
        self.assertTrue(journal.exists())

    def test_deleted_state_folder(self):
        self.rig.serve()
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        shutil.rmtree(self.rig.state, ignore_errors=True)
        self.rig.await_limit(MAX)
        until(lambda: client("request", 1500000) and self.rig.limit() == 1500000, "the new cap")
        client.exit()
        self.assertEqual(self.rig.limit(), MAX)

    def test_tree_made_anew_under_a_governor(self):
        self.rig.serve()
        client = self.rig.client(1200000)
        self.rig.await_limit(1200000)
        shutil.rmtree(self.rig.root)
        client.exit()
        self.rig.add_domain(high=2000000)
        self.rig.add_domain(SECOND)
        client = self.rig.client(1300000)
        self.rig.await_limit(1300000, SECOND)
        client.exit()
        self.assertEqual((self.rig.limit(), self.rig.limit(SECOND)), (2000000, MAX))

    def test_governor_of_another_folder_cannot_take_a_cap_for_the_limit(self):
        first = self.rig.client(1800000)
        self.rig.await_limit(1800000)
        other = self.rig.folder / "other"
        self.rig.serve(STATE_DIR=other)
        second = self.rig.client(1200000, STATE_DIR=other)
        until(lambda: "another state folder" in self.rig.log.read_text(), "the refusal")
        first.exit()
        self.rig.await_limit(1200000)
        second.exit()
        self.assertEqual(self.rig.limit(), MAX)
