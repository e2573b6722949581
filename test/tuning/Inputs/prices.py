"""Checks two reports of one file, the second for a slower core."""
import json
import sys


def prices(path):
    with open(path) as report:
        (region,) = json.load(report)["regions"]
    found = {each["name"]: each["seconds"] for each in region["schedule"]["candidates"]}
    chosen = found[region["schedule"]["chosen"]]
    assert region["core_time"] == "code" and abs(chosen / region["seconds"] - 1) < 0.01, region
    return found


fast, slow = map(prices, sys.argv[1:])
shared = fast.keys() & slow.keys()
assert len(shared) >= 3 and all(slow[name] > 1.05 * fast[name] for name in shared), (fast, slow)
