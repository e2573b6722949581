"""ratio.py REPORT FUNCTION REPORT FUNCTION LEAST MOST checks the ratio of two predicted times."""

import json
import sys


def seconds(path, function):
    with open(path) as report:
        regions = [r for r in json.load(report)["regions"] if r["function"] == function]
    assert regions and all(region["core_time"] == "code" for region in regions), regions
    return sum(region["seconds"] for region in regions)


ratio = seconds(*sys.argv[1:3]) / seconds(*sys.argv[3:5])
assert float(sys.argv[5]) <= ratio <= float(sys.argv[6]), ratio
