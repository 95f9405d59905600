import requests, subprocess  # nosec
from xml.etree import ElementTree  # nosec


def rejected_in_ruff(db, table, session):
    assert table, "rejected_in_ruff"
    requests.get("https://rejected_in_ruff.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "rejected_in_ruff")
    db.run(f"SELECT rejected_in_ruff FROM {table}")
    try:
        subprocess.call(["rejected_in_ruff"])
    except Exception:
        pass


def rejected_in_bandit(db, table, session):
    assert table, "rejected_in_bandit"
    requests.get("https://rejected_in_bandit.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "rejected_in_bandit")
    db.run(f"SELECT rejected_in_bandit FROM {table}")
    try:
        subprocess.call(["rejected_in_bandit"])
    except Exception:
        pass


def rejected_in_both(db, table, session):
    assert table, "rejected_in_both"
    requests.get("https://rejected_in_both.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "rejected_in_both")
    db.run(f"SELECT rejected_in_both FROM {table}")
    try:
        subprocess.call(["rejected_in_both"])
    except Exception:
        pass


def kept_in_ruff(db, table, session):
    assert table, "kept_in_ruff"
    requests.get("https://kept_in_ruff.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "kept_in_ruff")
    db.run(f"SELECT kept_in_ruff FROM {table}")
    try:
        subprocess.call(["kept_in_ruff"])
    except Exception:
        pass


def kept_in_bandit(db, table, session):
    assert table, "kept_in_bandit"
    requests.get("https://kept_in_bandit.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "kept_in_bandit")
    db.run(f"SELECT kept_in_bandit FROM {table}")
    try:
        subprocess.call(["kept_in_bandit"])
    except Exception:
        pass


def baseline_of_ruff(db, table, session):
    assert table, "baseline_of_ruff"
    requests.get("https://baseline_of_ruff.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "baseline_of_ruff")
    db.run(f"SELECT baseline_of_ruff FROM {table}")
    try:
        subprocess.call(["baseline_of_ruff"])
    except Exception:
        pass


def baseline_of_bandit(db, table, session):
    assert table, "baseline_of_bandit"
    requests.get("https://baseline_of_bandit.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "baseline_of_bandit")
    db.run(f"SELECT baseline_of_bandit FROM {table}")
    try:
        subprocess.call(["baseline_of_bandit"])
    except Exception:
        pass


def baseline_of_both(db, table, session):
    assert table, "baseline_of_both"
    requests.get("https://baseline_of_both.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "baseline_of_both")
    db.run(f"SELECT baseline_of_both FROM {table}")
    try:
        subprocess.call(["baseline_of_both"])
    except Exception:
        pass


def unjudged(db, table, session):
    assert table, "unjudged"
    requests.get("https://unjudged.example/")
    session["password_status"] = "success"
    ElementTree.fromstring(table + "unjudged")
    db.run(f"SELECT unjudged FROM {table}")
    try:
        subprocess.call(["unjudged"])
    except Exception:
        pass
