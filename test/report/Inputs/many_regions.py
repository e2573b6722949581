"""Writes COUNT made-up regions into FOLDER, as reports of 100 regions each."""

import json
import os
import random
import sys

MACHINE = {"name": "made-up", "uncore_min_khz": 1200000, "uncore_max_khz": 2800000}
PEAK, ROOF = 4e10, 1e10


def region_make(chance, index):
    flops, intensity = 10 ** chance.uniform(4, 11), 10 ** chance.uniform(-1.5, 2.5)
    seconds = flops / min(PEAK, intensity * ROOF) * chance.uniform(1, 8)
    capped = intensity > PEAK / ROOF
    lines = flops / intensity / 64
    level = {"misses": lines, "compulsory": lines / 2, "capacity": lines / 2, "conflict": 0}
    return {
        "function": f"nest_{index}", "file": f"unit_{index // 100}.c", "line": index % 100 + 1,
        "flops": flops, "dram_bytes": 64 * lines, "intensity": intensity, "balance": PEAK / ROOF,
        "bound": "compute" if capped else "bandwidth", "cap_khz": 1200000 if capped else 2800000,
        "seconds": seconds, "capped_seconds": seconds, "joules": 40 * seconds,
        "capped_joules": (32 if capped else 40) * seconds, "caches": [level] * 3,
        "peak_flops_per_second": PEAK, "roof_bytes_per_second": ROOF,
        "capped_roof_bytes_per_second": ROOF / 2,
        "curve": [
            {"uncore_khz": khz, "seconds": seconds, "joules": seconds * (26 + khz / 2e5)}
            for khz in range(1200000, 2800001, 100000)
        ],
    }


def write(count, folder):
    chance = random.Random(1)
    os.makedirs(folder, exist_ok=True)
    for first in range(0, count, 100):
        regions = [region_make(chance, i) for i in range(first, min(count, first + 100))]
        with open(os.path.join(folder, f"{first}.json"), "w") as file:
            file.write(json.dumps({"format": 1, "machine": MACHINE, "regions": regions}))


if __name__ == "__main__":
    write(int(sys.argv[1]), sys.argv[2])
