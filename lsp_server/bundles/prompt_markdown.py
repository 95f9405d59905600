"""The prompt as Markdown. Users' text is kept as they wrote it, but can never start a block."""

import re
import textwrap

from lsp_server.bundles.payloads import QuotedClaim, QuotedItem, QuotedStep, TaskPayload
from lsp_server.bundles.phrases import CAUTIONS, grades_of, numbered, other_paths, relations_of
from lsp_server.bundles.prompt import ABOUT_CLAIMS, SHORTENED, Excerpt
from lsp_server.workspace.wording import code_block, code_span, neutralise, one_line

# The place in a line, past any list or quote marks, where a heading, fence, tag or underline would start.
_BLOCK_START = re.compile(
    r"^[ \t>]*?(?=[-=][-= \t]*$)|^(?>[ \t>]|[-*+][ \t]|\d+[.)][ \t])*+(?=[#<]|```|~~~)", re.MULTILINE
)


class MarkdownLayout:
    def opening(self, task: TaskPayload, about_evidence: str) -> str:
        return _paragraphs(
            f"# Task: {one_line(task.title)}" if task.title else "",
            _quoted(task.request),
            f"Tags: {one_line(', '.join(task.tags))}" if task.tags else "",
            "# Evidence",
            about_evidence,
        )

    def item(self, item: QuotedItem, excerpt: Excerpt) -> str:
        place = f"{'Last seen at' if item.is_stored_text else 'Place:'} {code_span(item.place)}"
        facts = [place, f"Type: {one_line(item.evidence_type)}; relevance: {item.relevance}"]
        for label, text in (
            ("Tags", ", ".join(item.tags)),
            ("Relations", "; ".join(relations_of(item))),
            ("Claims", ", ".join(item.claim_ids)),
            (f"Status: {item.status}", CAUTIONS.get(item.status, "")),
            ("Shortened", SHORTENED if excerpt.is_shortened else ""),
            ("Digest (code withheld)", item.code_digest if item.code is None else ""),
        ):
            facts += [f"{label}{'.' if ':' in label else ':'} {one_line(text)}"] if text else []
        return _paragraphs(
            f"## {one_line(f'E{item.evidence_id}: {item.title}').removesuffix(':')}",
            "\n".join(f"- {fact}" for fact in facts),
            _quoted(f"Why: {item.justification}") if item.justification else "",
            _quoted(f"Note: {item.context_note}") if item.context_note else "",
            "" if item.code is None else code_block(excerpt.code, item.language),
        )

    def claims_opening(self) -> str:
        return _paragraphs("# Claims", ABOUT_CLAIMS)

    def claim(self, claim: QuotedClaim, paths: list[list[QuotedStep]]) -> str:
        facts = [
            *([f"Claim: {claim.message}"] if claim.message else []),
            *([f"Status: {claim.suppression_reason}"] if claim.suppression_reason else []),
            f"Grade: {', '.join(grades_of(claim))}; from {', '.join(claim.claimants)}",
            *(f"Grounds: at {ground.place}: {ground.note}" for ground in claim.grounds if ground.note),
            *(f"Assumes: {assumption}" for assumption in claim.assumptions),
            *(f"Unknown: {unknown}" for unknown in claim.unknowns),
        ]
        return _paragraphs(
            f"## {one_line(claim.id)}: {one_line(claim.type)} at {code_span(claim.location.place)}",
            "\n".join(f"- {one_line(fact)}" for fact in facts),
            *(code_block("\n".join(map(_step, path))) for path in paths),
            other_paths(claim, len(paths)),
            _quoted(f"Advice: {claim.advice}") if claim.advice else "",
        )

    def closing(self, has_claims: bool, reply_instructions: str) -> str:
        return _paragraphs("# Reply", reply_instructions.strip()) if reply_instructions else ""


def _step(step: QuotedStep) -> str:
    heading = one_line(f"at {step.place}: {step.note}" if step.note else f"at {step.place}")
    if step.code is None:
        return heading
    return f"{heading}\n{textwrap.indent(numbered(textwrap.dedent(step.code), step.start_line), '  ')}"


def _paragraphs(*texts: str) -> str:
    return "".join(f"{text}\n\n" for text in texts if text)


def _quoted(text: str) -> str:
    inert = _BLOCK_START.sub(r"\g<0>\\", neutralise(text).strip())
    return "\n".join(f"> {line}".rstrip() for line in inert.split("\n")) if inert else ""
