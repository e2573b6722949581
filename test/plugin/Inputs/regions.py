"""Prints chosen keys of a report's regions, one region a line, for FileCheck.

A key may be a path such as caches.0.misses. With --sum, each function's regions are added up.
"""

import argparse
import json


def look_up(value, path):
    for step in path.split("."):
        value = value[int(step)] if isinstance(value, list) else value[step]
    return value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report")
    parser.add_argument("keys", nargs="*")
    parser.add_argument("--sum", action="store_true")
    arguments = parser.parse_intermixed_args()
    with open(arguments.report, encoding="utf-8") as file:
        report = json.load(file)
    rows = [(region["function"], [look_up(region, key) for key in arguments.keys])
            for region in report["regions"]]
    if arguments.sum:
        rows = [(name, [sum(column) for column in zip(*(v for n, v in rows if n == name))])
                for name in dict(rows)]
    for name, values in rows:
        print(name, *(f"{key}={json.dumps(value)}" for key, value in zip(arguments.keys, values)))
    for nest in report["skipped"]:
        print(nest["function"], "skipped:", nest["reason"])
    print("end")


if __name__ == "__main__":
    main()
