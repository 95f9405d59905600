"""Reading a sentence as specs by rule. Words that no rule accounts for become a question, never a guess."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lsp_server.agents.specs.parsing import DEFAULT_SCOPE
from lsp_server.claims.claimants.rules import type_for
from lsp_server.engine.api import TemplateInfo

_NAME = r"[^\W\d][\w.]*?"
_THING = r"(?:the )?(?:(?:function|method|class|symbol|variable) )?"
_TARGET = rf"{_THING}(?P<target>{_NAME})(?:\(\))?"
_PARAMETER = r"(?:an? |the )?(?:new |unused )?(?:parameter|param|argument|arg)"
_EDITS = {
    "rename_symbol": rf"rename {_TARGET} (?:to|as|->) (?P<new_name>\w+)(?:\(\))?",
    "add_parameter": (
        rf"add {_PARAMETER} (?P<name>\w+)(?: ?: ?(?P<annotation>[^=]+?))?(?: ?= ?(?P<default>.+?))?"
        rf" to {_TARGET}(?: with (?:the |a )?default(?: of| value)? (?P<default_>.+))?"
    ),
    "remove_parameter": rf"(?:remove|drop|delete) {_PARAMETER} (?P<name>\w+) (?:from|of) {_TARGET}",
    "change_return_type": rf"(?:change|set) (?:the )?return type of {_TARGET} to (?P<return_type>.+)",
    "extract_function": (
        r"extract lines (?P<start_line>\d{1,9}) ?(?:-|to|,) ?(?P<end_line>\d{1,9})"
        rf" (?:of|from|in) {_TARGET} (?:into|as|to) (?:a )?(?:new )?(?:function )?"
        r"(?:called |named )?(?P<name>\w+)"
    ),
    "inline_function": rf"inline {_TARGET}",
}
_EDIT_FORMS = {
    "rename": "rename shop.db.find to fetch",
    "add": "add parameter limit: int = 10 to shop.db.find",
    "remove": "remove parameter limit from shop.db.find",
    "change": "change the return type of shop.db.find to list[str]",
    "extract": "extract lines 10-14 of shop.db.find into build_query",
    "inline": "inline shop.db.find",
}
_ASKING = r"(?:(?:find|show|list|get|retrieve)(?: me)? )?(?:all )?(?:the )?"
_SEED = rf"{_THING}(?P<seed>{_NAME})"
_RETRIEVALS = {
    rf"(?:(?:who|what) calls|{_ASKING}call(?:er|ee)s (?:and call(?:er|ee)s )?of) {_SEED}": "calls",
    rf"what does {_SEED} call": "calls",
    rf"{_ASKING}(?:sub|super|base )classes of {_SEED}": "inheritance",
    rf"(?:who|what) imports (?P<seed>{_NAME})": "imports",
    rf"{_ASKING}(?:(?:code )?(?:related to|around)|uses of|usages of) {_SEED}": "",
    rf"where is {_SEED} (?:used|called)": "",
}
_SEARCH = rf"{_ASKING}code (?:that|which|about|for|like) (?P<query>.+)"
_VERBS = "|".join(
    [*_EDIT_FORMS, "drop", "find", "check", "scan", "show", "list", "audit", "analy[sz]e", "who"]
)
_CLAUSE_END = re.compile(rf"\s*(?:;|\n|[.?] |,? (?:and )?then |,? and (?=(?:{_VERBS})\b))\s*", re.IGNORECASE)

_PREAMBLE = re.compile("^(?:(?:and|then|also|please|can you|could you) )+", re.IGNORECASE)
_ANY_FAULT = re.compile(
    r"\b(?:vulnerabilit(?:y|ies)|security|bugs?|issues?|problems?|faults?|flaws?|findings?|claims?|everything)\b"
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|don'?t|except|excluding|without|ignor(?:e|ing)|skip(?:ping)?|but)\b"
)
_SEVERITY = re.compile(
    r"\b(critical|high|medium|low)(?:[ -]severity)?(?: (?:or|and) (?:above|higher|worse))?\b"
)
_MODE = re.compile(r"\b(quick|realtime|deep|audit)(?:ly| mode)?\b")
_REVISION = re.compile(
    r"(?i)\b(since|compared (?:to|with)|at|on(?= branch))(?: (?:commit|branch|tag|revision))? (\S+)"
)
_PLACE = re.compile(r"(?i)\b(?:in|under|check|scan|analy[sz]e|audit) (\S+)|(\S*/\S*|\S+\.py\b)")
_FILLER = re.compile(
    "a|about|all|an|analy[sz]e|analysis|and|any|app|application|are|attacks?|base|can|check|code|codebase"
    "|could|detect|do|does|files?|find|folder|for|have|here|i|in|introduced|is|it|kind|list|look|me|my|new"
    "|of|only|or|our|please|possible|potential|project|repo|report|repository|review|risks?|run|scan|search"
    "|severity|show|the|there|this|to|under|vulnerable|want|we|what|whether|whole|with|workspace|you"
)
_LONGEST_TYPE_NAME = 5


@dataclass
class Draft:
    specs: list[dict[str, Any]] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)


def draft_by_rule(text: str, templates: Sequence[TemplateInfo], exists: Callable[[str], bool]) -> Draft:
    """`exists` says whether the workspace has a file or folder of that name."""
    draft = Draft()
    operations: list[dict[str, Any]] = []
    for part in _CLAUSE_END.split(text.replace("`", "")):
        clause = _PREAMBLE.sub("", " ".join(part.split())).rstrip(".?! ")
        if not clause:
            continue
        if operation := _edit(clause):
            operations.append(operation)
        elif form := _EDIT_FORMS.get(clause.partition(" ")[0].lower()):
            draft.questions.append(f'What exactly should "{clause}" change? Write it like "{form}".')
        elif retrieval := _retrieval(clause):
            draft.specs.append({"intent": "retrieve", "scope": DEFAULT_SCOPE, **retrieval})
        else:
            _Analysis(clause, templates, exists).add_to(draft)
    if operations:
        draft.specs.append({"intent": "edit", "scope": DEFAULT_SCOPE, "operations": operations})
    return draft


def _edit(clause: str) -> dict[str, Any] | None:
    for edit_type, pattern in _EDITS.items():
        if found := re.fullmatch(pattern, clause, re.IGNORECASE):
            params = {name.rstrip("_"): value for name, value in found.groupdict().items() if value}
            return {"type": edit_type, "target": params.pop("target"), "params": params}
    return None


def _retrieval(clause: str) -> dict[str, Any] | None:
    for pattern, edges in _RETRIEVALS.items():
        if found := re.fullmatch(pattern, clause.replace("()", ""), re.IGNORECASE):
            policy = {f"follow_{kind}": kind == edges for kind in ("calls", "imports", "inheritance")}
            return {
                "seed_symbols": [found["seed"]],
                "expansion_policy": policy | {"max_hops": 1} if edges else {},
            }
    found = re.fullmatch(_SEARCH, clause, re.IGNORECASE)
    return found and {"mode": "hybrid", "query": found["query"]}


class _Analysis:
    """Takes from a clause each thing that it understands, until only filler should be left."""

    def __init__(self, clause: str, templates: Sequence[TemplateInfo], exists: Callable[[str], bool]) -> None:
        self._clause = self._rest = clause
        self._templates = templates
        self._scope: dict[str, str] = dict(DEFAULT_SCOPE)
        self._params: dict[str, Any] = {}
        self._missing_places: list[str] = []
        self._take_revisions()
        self._take_places(exists)
        self._rest = self._rest.lower()
        self._template_ids = list(dict.fromkeys(self._take_templates()))
        self._is_negated = bool(_NEGATION.search(self._rest))
        for name, pattern in (("severity_min", _SEVERITY), ("mode", _MODE)):
            if words := self._take(pattern):
                self._params[name] = words[-1]
        self._is_about_any_fault = bool(self._take(_ANY_FAULT)) or (
            bool(re.match(r"(?i)(?:\w+ly )?(?:check|scan|analy[sz]e|audit)\b", clause))
        )

    def add_to(self, draft: Draft) -> None:
        unread = " ".join(word for word in re.findall(r"[\w'/]+", self._rest) if not _FILLER.fullmatch(word))
        is_verb_known = self._clause.lower().split()[0] not in unread.split()
        known = ", ".join(template.id for template in self._templates)
        if self._is_negated:
            draft.questions.append(
                f'"{self._clause}" leaves something out. Which faults should be looked for? {known}'
            )
        elif self._missing_places:
            draft.questions.append(
                f"The workspace has no {self._missing_places[0]}. Which file or folder is meant?"
            )
        elif (self._template_ids and is_verb_known) or (self._is_about_any_fault and not unread):
            spec = {"intent": "analyze", "scope": self._scope, "params": self._params}
            draft.specs += [
                {**spec, "template_id": template_id} for template_id in self._template_ids or [""]
            ]
            if unread:
                draft.questions.append(
                    f'The plan leaves out "{unread}". Is that a file, a folder or another fault?'
                )
        else:
            draft.questions.append(
                f'What should be done for "{self._clause}"? Name a fault to look for ({known}), a symbol '
                f'("who calls shop.db.find"), or an edit ("{_EDIT_FORMS["rename"]}").'
            )

    def _take(self, pattern: re.Pattern[str]) -> list[Any]:
        found = pattern.findall(self._rest)
        self._rest = pattern.sub(" ", self._rest)
        return found

    def _take_revisions(self) -> None:
        def take(found: re.Match[str]) -> str:
            is_parent = found[1].lower().startswith(("since", "compared"))
            # "at" is only about a revision before a word that says so, or one that looks like it.
            if not is_parent and len(found[0].split()) == 2 and not re.search(r"\d|HEAD", found[2]):
                return found[0]
            self._scope["parent_snapshot_id" if is_parent else "snapshot_id"] = f"git:{found[2].rstrip(',')}"
            return " "

        self._rest = _REVISION.sub(take, re.sub(r"(?i)\b(?:the )?last commit\b", "HEAD", self._rest))

    def _take_places(self, exists: Callable[[str], bool]) -> None:
        def take(found: re.Match[str]) -> str:
            place = (found[1] or found[2]).rstrip(",")
            if exists(place):
                self._params.setdefault("paths", []).append(place)
                return found[0].removesuffix(found[1] or found[2])
            self._missing_places += [place] * ("/" in place or place.endswith(".py"))
            return found[0]

        self._rest = _PLACE.sub(take, self._rest)

    def _take_templates(self) -> Iterator[str]:
        names = _names_of(self._templates)
        words, rest = re.findall(r"[^\W_]+(?:'\w+)?", self._rest), []
        while words:
            for length in range(min(len(words), _LONGEST_TYPE_NAME), 0, -1):
                phrase = "_".join(words[:length])
                spellings = (phrase, phrase.removesuffix("s"), phrase.removesuffix("es"))
                meant = (
                    names.get(each.replace("_", "")) or (each.isascii() and type_for(each))
                    for each in spellings
                )
                if template_id := next(filter(None, meant), None):
                    yield template_id
                    words = words[length:]
                    break
            else:
                rest.append(words.pop(0))
        self._rest = " ".join(rest)


def _names_of(templates: Sequence[TemplateInfo]) -> Mapping[str, str]:
    return {
        re.sub(r"[\W_]", "", name.lower()): template.id
        for template in reversed(templates)
        for name in (template.id, template.title, f"cwe {template.cwe}")
    }
