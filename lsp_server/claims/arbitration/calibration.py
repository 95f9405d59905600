"""Confidence per rule, learnt from people's verdicts. It never touches the basis."""

from collections import Counter
from collections.abc import Sequence

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.contracts.feedback import FeedbackType, Verdict

_PRIOR_WEIGHT = 5
"""How many verdicts the basis counts for."""


def calibrate(entrants: Sequence[Entrant], verdicts: Sequence[Verdict]) -> None:
    decided: Counter[str] = Counter()
    upheld: Counter[str] = Counter()
    for verdict in verdicts:
        if verdict.event.feedback_type is not FeedbackType.DEFER:
            decided.update(set(verdict.claimants))
            if verdict.event.feedback_type is not FeedbackType.REJECT:
                upheld.update(set(verdict.claimants))
    for entrant in entrants if decided else ():
        rule = entrant.candidate.claimant
        if rule in decided:
            believed = entrant.confidence * _PRIOR_WEIGHT + upheld[rule]
            entrant.confidence = round(believed / (_PRIOR_WEIGHT + decided[rule]), 3)
