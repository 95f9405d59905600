"""The standing claims, worst first, each group as one entry, and a long tail in brief."""

from collections import Counter
from collections.abc import Mapping, Sequence

from lsp_server.claims.failing import Gate
from lsp_server.claims.triage import Entry
from lsp_server.contracts.claims import Claim, ClaimGroup, Evidence
from lsp_server.frontends.cli.output import Cell, Output, styled
from lsp_server.frontends.cli.render.claims.claim import (
    COLOURS,
    paths_in,
    place_of,
    show_claim,
    show_field,
    show_paths,
)
from lsp_server.workspace.wording import counted, one_line

Entries = Sequence[Entry[Claim, ClaimGroup]]
_Evidences = Mapping[str, Sequence[Evidence]]

# These limit only what is below the gate. A claim that fails the check is always listed.
_MOST_IN_FULL = 10
_MOST_IN_BRIEF = 20
_MOST_MEMBERS = 10

_MOST_TYPES = 8
_LONGEST_REMARK = 60
_MOST_UNKNOWNS_OF_OTHERS = 5


def show_every_claim(entries: Entries, evidences: _Evidences, out: Output) -> None:
    for claims, group in entries:
        if group:
            _show_cause(claims, group, out)
            out.line()
        for claim in claims:
            show_claim(claim, evidences[claim.id], out, group.id if group else "")


def show_for_triage(entries: Entries, evidences: _Evidences, gate: Gate, out: Output) -> None:
    below = [entry for entry in entries if not gate.is_met_by(entry.claims[0])]
    tail = below if len(below) > _MOST_IN_FULL else []
    for claims, group in entries[: len(entries) - len(tail)]:
        if group:
            _show_group(claims, group, evidences, gate, out)
        else:
            show_claim(claims[0], evidences[claims[0].id], out)
    if tail:
        _show_in_brief(tail, out)


def _show_cause(claims: Sequence[Claim], group: ClaimGroup, out: Output) -> None:
    out.line(
        styled(place_of(group.location, out), "bold"),
        ": ",
        styled(f"{len(claims):,} claims with one cause", f"bold {COLOURS[claims[0].severity]}"),
        f": {one_line(group.message)}",
    )


def _show_group(
    claims: Sequence[Claim], group: ClaimGroup, evidences: _Evidences, gate: Gate, out: Output
) -> None:
    listed = claims[: max(sum(map(gate.is_met_by, claims)), _MOST_MEMBERS)]
    _show_cause(claims, group, out)
    sinks = (paths_in(evidences[claim.id]) for claim in listed)
    out.table(
        (
            _row(
                claim, place_of(claim.location, out), claim.id, paths[0][-1].note if paths else claim.message
            )
            for claim, paths in zip(listed, sinks, strict=True)
        ),
        indent=2,
    )
    if unlisted := claims[len(listed) :]:
        out.line(styled(f"  … and {len(unlisted):,} more ({_types(unlisted)}), which --all shows", "dim"))
    out.line()
    out.line("  The first: ", one_line(claims[0].message))
    show_paths(claims[0], evidences[claims[0].id], out)
    for unknown in _unknowns(listed, evidences, out):
        show_field(out, "unknown", unknown)
    advice = {(claim.type, claim.advice.advice): None for claim in claims if claim.advice}
    is_mixed = len({claim.type for claim in claims}) > 1
    for claim_type, text in advice:
        show_field(out, "advice", f"{claim_type}: {text}" if is_mixed else text, "green")
    show_field(out, "group", f"{group.id}, for `claimant feedback` and `claimant explain`", "dim")
    out.line()


def _unknowns(claims: Sequence[Claim], evidences: _Evidences, out: Output) -> list[str]:
    """The first claim's, and those of the others that are not about a step, such as a lapsed rejection."""
    first = claims[0].proof_obligation.unknowns
    others: dict[str, str] = {}
    for claim in claims[1:]:
        steps = tuple(
            f"{each.location.file_path}:{each.location.start_line}:" for each in evidences[claim.id]
        )
        for text in claim.proof_obligation.unknowns:
            if text not in first and not text.startswith(steps):
                others.setdefault(text, f"{place_of(claim.location, out)}: {text}")
    return [*first, *list(others.values())[:_MOST_UNKNOWNS_OF_OTHERS]]


def _show_in_brief(entries: Entries, out: Output) -> None:
    out.line(
        styled(f"{counted(sum(len(entry.claims) for entry in entries), 'lesser claim')}, in brief:", "bold")
    )
    out.table(
        (
            _row(
                claims[0], place_of(group.location, out), group.id, f"{len(claims):,} claims: {group.message}"
            )
            if group
            else _row(claims[0], place_of(claims[0].location, out), claims[0].id, claims[0].message)
            for claims, group in entries[:_MOST_IN_BRIEF]
        ),
        indent=2,
    )
    if rest := [claim for entry in entries[_MOST_IN_BRIEF:] for claim in entry.claims]:
        out.line(f"  … and {len(rest):,} more ({_types(rest)})")
    out.line(styled("  --all shows every claim in full, and `claimant explain ID` shows one.", "dim"))
    out.line()


def _row(claim: Claim, place: str, name: str, text: str) -> list[Cell]:
    title = styled(f"{claim.severity} {one_line(claim.type)}", COLOURS[claim.severity])
    text = one_line(text)
    return [
        f"{place}:",
        [title, styled(f" ({claim.confidence_basis})", "dim")],
        styled(name, "dim"),
        text if len(text) <= _LONGEST_REMARK else text[: _LONGEST_REMARK - 1] + "…",
    ]


def _types(claims: Sequence[Claim]) -> str:
    counts = Counter(claim.type for claim in claims).most_common()
    named = [f"{count:,} {one_line(claim_type)}" for claim_type, count in counts[:_MOST_TYPES]]
    return ", ".join(named + ["…"] * (len(counts) > _MOST_TYPES))
