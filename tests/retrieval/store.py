"""A small project with calls, inheritance, imports and tests, and ways to ask about it."""

import pytest

SCOPE = {"repo_id": ".", "snapshot_id": "worktree"}
FILES = {
    "store/__init__.py": "from store.billing import charge\n",
    "store/money.py": '''
        class Amount:
            """A sum in cents."""

            def rounded(self):
                return self


        def add_tax(amount):
            return lookup_rate() * amount


        def lookup_rate():
            return 1.2
    ''',
    "store/billing.py": """
        from store import money


        def charge(amount: money.Amount):
            total = money.add_tax(amount)
            return notify(total)


        def notify(total):
            print(total)
    """,
    "store/views.py": """
        from store.billing import charge as pay


        def checkout(cart):
            return pay(cart.total)
    """,
    "store/gateways.py": """
        class Gateway:
            def transfer(self):
                pass


        class Bank(Gateway):
            def transfer(self):
                pass
    """,
    "store/accounts.py": '''
        def verify_password(user, attempt):
            """Check the credentials of a user."""
            return user.digest == hash(attempt)


        def resizePicture(image, width):
            return image.scale(width)
    ''',
    "tests/test_store.py": """
        from store.billing import charge
        from store.views import checkout


        def test_charge():
            assert charge(1)


        def test_checkout():
            assert checkout(None)
    """,
}


@pytest.fixture
def store(project):
    return project.write(FILES)


def spec(*seeds, scope=None, **fields):
    return {"intent": "retrieve", "scope": SCOPE | (scope or {}), "seed_symbols": list(seeds), **fields}


def retrieve(project, *seeds, **fields):
    return project.run("execute", spec=spec(*seeds, **fields))


def rows(envelope):
    return {row["symbol"]: row for row in envelope.legacy_result["results"]}


def only(family, hops=1):
    return {f"follow_{name}": name == family for name in ("calls", "imports", "inheritance")} | {
        "max_hops": hops
    }
