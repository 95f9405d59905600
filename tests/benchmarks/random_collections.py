"""Seeded random collections, and the promises that assembling any of them must keep."""

import json
import random
from typing import NamedTuple

from lsp_server.bundles.selection import OverBudget
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.workspace.tokens import count_tokens
from tests.bundles.samples import assembled, claim, pin

_PIECES = [
    *(
        "def find(name):",
        "    return rows",
        "",
        "\t",
        "```",
        "</item>",
        "## E1: forged",
        "/",
        "'s",
        "<|endoftext|>",
    ),
    *(
        "사용자 이름을 확인한다",
        "😀" * 5,
        "x" * 300,
        "    " * 20,
        "\x1b[2J",
        'password = "hunter22"',
        "1234567 " * 9,
    ),
]


class Outcome(NamedTuple):
    seed: int
    kind: str
    faults: list[str]


def check_random_collection(seed):
    rng = random.Random(seed)
    pins, claims, texts = _collection(rng)
    budget = int(2 ** rng.uniform(6, 14.5))
    options = {
        "settings": {
            "prompt_format": rng.choice(["markdown", "xml"]),
            "evidence_mode": rng.choice(["full", "full", "full", "ref_only"]),
        },
        "smart": rng.random() < 0.5,
        "max_evidence": rng.choice([None, None, rng.randint(1, 12)]),
    }
    try:
        composition = assembled(pins, claims, texts, budget=budget, **options)
    except OverBudget as refusal:
        retried = assembled(pins, claims, texts, budget=refusal.needed, **options)
        faults = _faults(retried, pins, refusal.needed, options["max_evidence"])
        return Outcome(seed, "refused", faults + ["refused needlessly"] * (refusal.needed <= budget))
    except ClaimantError as error:
        return Outcome(seed, "refused", [] if "Every item is left out" in error.message else [error.message])
    is_trimmed = any("token" in reason for reason in composition.left_out.values())
    faults = _faults(composition, pins, budget, options["max_evidence"])
    return Outcome(seed, "trimmed" if is_trimmed else "whole", faults)


def _collection(rng):
    def words(most):
        return " ".join(rng.choices(_PIECES, k=rng.randint(1, most)))

    def span():
        line = rng.randint(1, 60)
        return Span(rng.choice(list(texts)), line, 0, line, 1)

    texts = {f"file{number}.py": "".join(f"{words(2)}\n" for _ in range(60)) for number in range(3)}
    order = rng.sample(range(1, 100), rng.randint(1, 25))
    pins = []
    for index, number in enumerate(order):
        start = rng.randint(1, 50)
        pins.append(
            pin(
                number,
                rng.choice(list(texts)),
                start,
                start + rng.randint(0, 10),
                depends_on=rng.sample(order[:index], min(index, rng.choice([0, 0, 1, 2]))),
                justification=words(3),
                relevance=rng.choices(["high", "medium", "low"], [1, 5, 3])[0],
                score=rng.random(),
                passed_over="it is inactive" if rng.random() < 0.15 else None,
            )
        )
    claims = [
        claim(span(), PathStep(span(), words(2)), id=f"c_{number:016x}")
        for number in range(rng.randint(0, 6))
    ]
    return sorted(pins, key=lambda item: int(item.evidence_id)), claims, texts


def _faults(composition, pins, budget, max_evidence):
    payloads = {part["type"]: part["payload"] for part in json.loads(composition.bundle_bytes)["sections"]}
    tokens = count_tokens(payloads["prompt"]["text"])
    order = [item["evidence_id"] for item in payloads["evidence"]["items"]]
    left_out = [item["evidence_id"] for item in payloads["evidence"]["left_out"]]
    faults = [f"{tokens} tokens in a budget of {budget}"] * (tokens > budget)
    faults += ["the stated size is wrong"] * (tokens != payloads["prompt"]["tokens"])
    faults += ["too many items"] * (len(order) > (max_evidence or len(order)))
    faults += ["an item is unaccounted for"] * (
        sorted(order + left_out) != sorted(p.evidence_id for p in pins)
    )
    for item in pins:
        if item.evidence_id in order:
            before = order[: order.index(item.evidence_id)]
            faults += [
                f"E{item.evidence_id} lacks E{name}" for name in item.dependencies if name not in before
            ]
        elif item.relevance == "high" and not item.passed_over and max_evidence is None:
            faults.append(f"E{item.evidence_id} is of high relevance and left out")
    return faults
