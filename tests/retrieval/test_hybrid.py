from tests.retrieval.store import retrieve, rows

SEED, PARTNER = "store.money.lookup_rate", "store.accounts.resizePicture"


def change_both(store):
    for path, old, new in (("money", "1.2", "1.3"), ("accounts", "scale(width)", "scale(width, 2)")):
        file = store.root / f"store/{path}.py"
        file.write_text(file.read_text().replace(old, new))
    store.commit()


def test_what_changed_with_a_seed_is_found_but_not_from_before_that_commit(store, no_extra):
    store.commit()
    change_both(store)
    envelope = retrieve(store, SEED, mode="hybrid", k=3)
    claim = envelope.claims[list(rows(envelope)).index(PARTNER)]
    assert claim.message.startswith(f"{PARTNER} changed with a seed in 1 commit")
    assert PARTNER not in rows(retrieve(store, SEED, mode="hybrid", scope={"snapshot_id": "git:HEAD^"}))


def test_a_replay_keeps_the_history_that_the_run_saw(store, no_extra):
    store.commit()
    change_both(store)
    envelope = retrieve(store, SEED, mode="hybrid")
    store.write({"store/money.py": "def lookup_rate(): ...\ndef other(): ...\n"}).commit()
    assert store.run("replay", request_id=envelope.request_id).identical


def test_without_git_it_goes_on_and_says_so(store, no_extra):
    envelope = retrieve(store, SEED, mode="hybrid")
    assert list(rows(envelope))[:2] == [SEED, "store.money.add_tax"]
    assert "No git history" in envelope.summary


def test_the_same_identifier_counts_for_more_than_its_words(project, no_extra):
    bodies = {"seed": "x.retry_limit", "apart": "x.limit_retry  # retry_limit", "exact": "x.retry_limit"}
    others = {f"other{number}": f"y{number}" for number in range(4)}
    project.write({f"{name}.py": f"def {name}(x): {body}\n" for name, body in (bodies | others).items()})
    assert list(rows(retrieve(project, "seed.seed", mode="hybrid")))[1:3] == ["exact.exact", "apart.apart"]


def test_a_query_steers_a_search_from_seeds(store, no_extra):
    found = rows(retrieve(store, SEED, mode="hybrid", query="password", k=2))
    assert list(found) == [SEED, "store.accounts.verify_password"]
