#!/usr/bin/env python3
"""Caps copies of machines' uncore folders, and checks that the right files change and come back.

Each FOLDER/*.txt describes one machine in lines of `mode|/sys/path|value`, as the test data of
Intel's pepc does. One that has the CPUs' modalias must also get a profile with its own range."""

import argparse
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "Inputs"))
from rig import UNCORE, Rig, kill_governor, until  # noqa: E402

CAP = 1300000


def is_compute(files, folder):
    if any(path.endswith("/agent_types") for path in files):
        return b"core" in files.get(f"{folder}/agent_types", b"")
    return int(files[f"{folder}/domain_id"]) < 3


def expected_changes(files):
    """The files that a cap must change, and their new contents, worked out from the tree alone."""
    folders = {str(Path(path).parent) for path in files if path.startswith(UNCORE)}
    clusters = {folder for folder in folders if Path(folder).name.startswith("uncore")}
    changes = {}
    for folder in clusters or folders:
        low, high = (int(files[f"{folder}/{end}_freq_khz"]) for end in ["min", "max"])
        if (not clusters or is_compute(files, folder)) and max(CAP, low) < high:
            changes[f"{folder}/max_freq_khz"] = b"%d\n" % max(CAP, low)
    return changes


def profile_found(rig, files):
    """The name of the profile that the tree gets by itself."""
    if "devices/system/cpu/modalias" not in files:
        return "no CPU"
    report = json.loads(rig.run("doctor", "--json", MACHINE=None).stdout)
    domain = f"{UNCORE}/{rig.status()['domains'][0]['name']}"
    low, high = (int(files[f"{domain}/{end}_freq_khz"]) / 1e6 for end in ["min", "max"])
    detail = next(check["detail"] for check in report["checks"] if check["name"] == "profile")
    assert detail.endswith(f"uncore {low:.1f} GHz to {high:.1f} GHz"), detail
    return report["profile"]["name"]


def check(rig, description):
    """Goes through a normal exit, a killed client and a killed governor."""
    for line in description.read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            _, path, value = line.split("|", 2)
            rig.write(path.removeprefix("/sys/"), value)
    before = rig.snapshot()
    stamps = {path: (rig.root / path).stat().st_mtime_ns for path in before}
    changes = expected_changes(before)
    for ending in ["exit", "client", "governor"]:
        client = rig.client(CAP)
        rig.await_state("granted")
        until(lambda: rig.snapshot() == {**before, **changes}, "the right files to be capped")
        if ending == "exit":
            client.exit()
        elif ending == "client":
            client.kill()
            until(lambda: rig.snapshot() == before, "the limits to come back")
        else:
            kill_governor(rig.status()["pid"])
            client.kill()
            assert rig.run("restore").returncode == 0
        assert rig.snapshot() == before, f"not restored after the ending '{ending}'"
    written = {path for path in before if (rig.root / path).stat().st_mtime_ns != stamps[path]}
    assert written <= set(changes), f"also written: {written - set(changes)}"
    return sorted(Path(path).parent.name for path in changes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the build folder")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    descriptions = sorted(options.folder.glob("*.txt"))
    if not descriptions:
        parser.error(f"{options.folder} has no .txt file")
    for description in descriptions:
        with Rig(options.build) as rig:
            capped = check(rig, description)
            profile = profile_found(rig, rig.snapshot())
        names = " ".join(capped) or "nothing (no room)"
        print(f"{description.stem} ({profile}): capped {names}; restored")


if __name__ == "__main__":
    main()
