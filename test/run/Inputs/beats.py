"""beats.py PROGRAM: asserts that its caps keep the limit, and beat single caps around the best."""

import json
import subprocess
import sys


def ratios(*options):
    """Of time and of the energy-delay product, over those without a cap."""
    change = json.loads(subprocess.run(
        ["pollyufc", "run", "--simulate", "--json", *options, sys.argv[1]],
        check=True, stdout=subprocess.PIPE).stdout)["change"]
    time = 1 + change["time_percent"] / 100
    return time, time * (1 + change["energy_percent"] / 100)


time, edp = ratios()
single = [ratios(f"--cap={ghz}GHz")[1] for ghz in (1.8, 2.1, 2.4)]
assert min(single) == single[1] < 1, single
assert time < 1.05 and edp < min(single), (time, edp, single)
