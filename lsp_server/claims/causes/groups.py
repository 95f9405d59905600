"""The groups of one judgement. Naming a cause reads its file, so that waits until the group is asked for."""

from collections.abc import Callable, Sequence
from functools import cache

from lsp_server.claims.arbitration.secrecy import Secrets
from lsp_server.claims.causes.naming import group_id, named_group
from lsp_server.claims.causes.rule import Cause, Paths, causes_of, shared_causes
from lsp_server.claims.triage import priority
from lsp_server.contracts.claims import Claim, ClaimGroup


class Groups:
    def __init__(self, standing: Sequence[tuple[Claim, Paths]], secrets: Callable[[], Secrets]) -> None:
        worst_first = sorted(standing, key=lambda pair: priority(pair[0]))
        self._claims = {claim.id: (claim, paths) for claim, paths in worst_first}
        self._members = shared_causes({claim.id: (claim.type, paths) for claim, paths in worst_first})
        self._cause_of = {claim_id: cause for cause, ids in self._members.items() for claim_id in ids}
        self._secrets = cache(secrets)
        self._named: dict[Cause, ClaimGroup] = {}

    @property
    def cause_count(self) -> int:
        """A claim in no group has a cause of its own."""
        return len(self._claims) - len(self._cause_of) + len(self._members)

    def all(self) -> list[ClaimGroup]:
        """In the order of their worst claims."""
        causes = (self._cause_of[claim_id] for claim_id in self._claims if claim_id in self._cause_of)
        return [self._group(cause) for cause in dict.fromkeys(causes)]

    def of(self, claim_id: str) -> ClaimGroup | None:
        return self._group(self._cause_of[claim_id]) if claim_id in self._cause_of else None

    def members(self, name: str) -> list[str]:
        """The claims of the group with this id, if there is one."""
        return next((group.claim_ids for group in self.all() if group.id == name), [])

    def having_cause(self, name: str, claim_ids: Sequence[str]) -> list[str]:
        """Those of the claims that stand and have the cause with this id, in whichever group they are."""
        is_named = cache(lambda cause: group_id(cause, self._secrets()) == name)
        standing = (self._claims[claim_id] for claim_id in claim_ids if claim_id in self._claims)
        return [claim.id for claim, paths in standing if any(map(is_named, causes_of(claim.type, paths)))]

    def _group(self, cause: Cause) -> ClaimGroup:
        if cause not in self._named:
            members = [self._claims[claim_id] for claim_id in self._members[cause]]
            self._named[cause] = named_group(cause, members, self._secrets())
        return self._named[cause]
