"""Checks that traces are strict JSON whose tracks nest, and prints them in lines for FileCheck."""

import collections
import json
import sys


def refuse(constant):
    raise ValueError(constant)


def words(arguments):
    return " ".join(f"{key}={json.dumps(value)}" for key, value in arguments.items())


def check_nesting(regions):
    open_ends = collections.defaultdict(list)
    for event in sorted(regions, key=lambda event: (event["ts"], -event["dur"])):
        ends = open_ends[event["tid"]]
        while ends and ends[-1] <= event["ts"] + 0.01:
            ends.pop()
        assert not ends or event["ts"] + event["dur"] <= ends[-1] + 0.01, event
        ends.append(event["ts"] + event["dur"])


def show(path):
    with open(path, encoding="utf-8") as file:
        events = json.load(file, parse_constant=refuse)["traceEvents"]
    regions = [event for event in events if event["ph"] == "X"]
    check_nesting(regions)
    for event in events:
        print(event["ph"], json.dumps(event["name"]), words(event["args"]))
    for name in sorted({event["name"] for event in regions}):
        own = [event["args"] for event in regions if event["name"] == name]
        count = sum(arguments["count"] for arguments in own)
        flops = sum(arguments["flops"] or 0 for arguments in own)
        print(f"total {json.dumps(name)} count={count} flops={flops:.0f}")
    print("events", len(events))


for argument in sys.argv[1:]:
    show(argument)
