"""holds.py EXPECTED: fails unless the JSON on stdin has every value of that file, in its place."""

import json
import math
import sys


def check(expected, actual, place):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{place} lacks {key}"
            check(value, actual[key], f"{place}.{key}")
    elif isinstance(expected, list):
        assert len(expected) == len(actual), f"{place} has {len(actual)} items"
        for index, pair in enumerate(zip(expected, actual)):
            check(*pair, f"{place}[{index}]")
    else:
        is_close = isinstance(expected, float) and math.isclose(expected, actual)
        assert is_close or expected == actual, f"{place} is {actual}, not {expected}"


with open(sys.argv[1]) as file:
    check(json.load(file), json.load(sys.stdin), "")
