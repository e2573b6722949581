"""flops.py PROGRAM: prints each modelled function's millions of flops and of DRAM bytes."""

import collections
import json
import subprocess
import sys

result = json.loads(subprocess.run(
    ["pollyufc", "run", "--json", "--simulate", sys.argv[1]], check=True,
    stdout=subprocess.PIPE).stdout)
flops, dram_bytes = collections.Counter(), collections.Counter()
for region in result["regions"]:
    if region["source"] == "model":
        flops[region["function"]] += region["flops"] / 1e6
        dram_bytes[region["function"]] += region["dram_bytes"] / 1e6
for name in sorted(flops):
    print(f"{name}: {flops[name]:.0f} Mflop, {dram_bytes[name]:.0f} MB")
