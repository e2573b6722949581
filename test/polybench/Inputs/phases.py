"""Prints the phase of each source line in a compile report, and the class of its last statement."""

import json
import sys

with open(sys.argv[1]) as file:
    regions = json.load(file)["regions"]
bounds = {(statement["line"], statement["phase"]): statement["bound"]
          for region in regions for statement in region["statements"]}
for (line, phase), bound in sorted(bounds.items()):
    print(f"line {line} is phase {phase}, {bound}")
