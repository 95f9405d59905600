"""How often a claim gets only the fallback advice, on real applications, which are read and never run.

python tests/benchmarks/advice_fallback.py CHECKOUT...
"""

import argparse
import os
import tempfile
from collections import Counter

from lsp_server import api

CLAIMANTS = {"engine": [], "with Ruff and Bandit": ["ruff", "bandit"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+")
    checkouts = parser.parse_args().checkouts
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLAIMANT_HOME"] = scratch
        for title, tools in CLAIMANTS.items():
            total, violations, fallen = 0, 0, Counter()
            for checkout in checkouts:
                stats = api.run("policy.stats", root=checkout, store=scratch, with_=tools)
                if stats.exit_status:
                    raise SystemExit(f"A tool did not run on {checkout}.")
                total += stats["total"]
                violations += stats["guard_violations"]
                fallen.update(stats["fallback_types"])
            rate = fallen.total() / total if total else 0
            print(
                f"{title}: {fallen.total()} of {total} fell back ({rate:.1%}); {violations} guard violations"
            )
            for claim_type, count in fallen.most_common():
                print(f"  {count} {claim_type}")


if __name__ == "__main__":
    main()
