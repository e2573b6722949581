"""regions.py ARGUMENT...: prints what `pollyufc run` makes of a program's library calls."""

import json
import subprocess
import sys

result = json.loads(subprocess.run(
    ["pollyufc", "run", "--json", "--simulate", "--machine=broadwell", *sys.argv[1:]],
    check=True, stdout=subprocess.PIPE).stdout)
calls = [region for region in result["regions"] if region["source"] in ("library", "marked")]
for region in sorted(calls, key=lambda region: (region["function"], region["line"] or 0)):
    sizes = " ".join(f"{name}={size}" for name, size in region["sizes"].items())
    print(f"{region['source']} {region['function']} count={region['count']} {sizes}"
          f" threads={region['threads']} flops={region['flops']:.0f}"
          f" bytes={region['dram_bytes']:.0f} {region['bound']}")
print(f"total flops={result['predicted']['flops'] or 0:.0f}")
