"""Asserts an expression on the result of `pollyufc run --json`, whose keys are its variables."""

import json
import sys

result = json.load(sys.stdin)
shares = result["shares"]
parts = [shares[name] for name in ("modelled", "learned", "waiting", "outside")]
assert abs(sum(parts) - 1) < 1e-6 and all(0 <= share <= 1 for share in shares.values()), shares
assert eval(sys.argv[1], {**result, **shares}), result
