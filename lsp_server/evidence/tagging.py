"""Suggesting tags and a type for a span."""

import re
from collections import Counter
from collections.abc import Iterable

from lsp_server.anchors.anchor import Anchor
from lsp_server.evidence.item import Item
from lsp_server.evidence.vocabulary import EvidenceType, clean_tags
from lsp_server.workspace.roles import is_test_file

_MOST_TOPICS = 3
_MOST_FROM_RELATED = 2
_SAY_NOTHING = frozenset(
    {"src", "lib", "app", "init", "main", "index", "pkg", "internal", "utils", "evidence"}
)
_TYPE_NAMES = frozenset(name for kind in EvidenceType for name in (kind.value, kind.short_name))
# Each topic, the rarest first: its words in a reason or as a file's name, and its signs in code.
# A word that most functions have, such as `request` or `raise`, tells no pin from another.
_TOPICS = {
    "shell": (r"shell|command injection", r"subprocess\.\w+\(|os\.(?:system|popen)\(|child_process"),
    "eval": (r"eval|code injection", r"(?<![.\w])(?:eval|exec)\("),
    "deserialization": (
        r"deseriali[sz]\w+|(?:un)?pickle",
        r"(?:pickle|marshal|yaml|dill)\.(?:unsafe_)?loads?\(",
    ),
    "sql": (
        r"sqli?",
        r"""["'`]\s*(?:select\s[^\n]{0,200}\sfrom|insert into|delete from|update \S+ set)\s|cursor\.execute"""
        r"|\.(?:raw|executescript|executemany)\(",
    ),
    "xss": (r"xss|cross.site scripting", r"(?:mark_safe|markup)\(|\|\s*safe\b|innerhtml"),
    "xml": (r"xml|xxe|xpath", r"(?:etree|minidom|sax)\.(?:parse|fromstring)\w*\(|\.xpath\("),
    "csrf": (r"csrf|xsrf", r"[cx]srf"),
    "upload": (r"uploads?", r"request\.files|uploadfile\b|secure_filename\("),
    "crypto": (
        r"crypto\w*|(?:en|de)crypt\w*|hmac|md5|sha1",
        r"(?:hashlib|hmac|bcrypt|jwt)\.\w+\(|(?:en|de)crypt\w*\(",
    ),
    "password": (r"passwords?", r"(?:check|verify|hash|set|reset)_password|password_hash"),
    "auth": (
        r"auth|authenticat\w+|authori[sz]\w+|log.?in|oauth|permissions?",
        r"(?:authenticate|log(?:in|out)_user)\(|def (?:log_?in|log_?out|has_perm|authenticate|authori[sz]e)",
    ),
    "outgoing-request": (r"ssrf", r"(?:requests|httpx)\.(?:get|post|put|head|delete|request)\(|urlopen\("),
    "file-access": (
        r"path traversal",
        r"(?<![.\w])open\(|send_(?:file|from_directory)\(|fileresponse\(|shutil\.\w+\(|os\.(?:remove|unlink)\(",
    ),
    "redirect": (r"redirects?", r"redirect\((?:request\.|next)"),
    "cookie": (r"cookies?", r"set_cookie\(|request\.cookies"),
    "concurrency": (r"race|deadlock|threads?", r"threading\.\w+\(|mutex|semaphore\("),
    "user-input": (
        r"user input",
        r"request\.(?:args|form|values|json|get_json|query_params|body|(?:get|post)[.\[])",
    ),
}
_CONFIGURATION_PATH = re.compile(
    r"(?i)\.(?:toml|ya?ml|ini|cfg|conf|json|env|properties)$|(?:^|/)settings\.py$"
)
_DOCUMENTATION_PATH = re.compile(r"(?i)\.(?:md|rst|txt|adoc)$")
_NAMES_A_FAULT = re.compile(
    r"(?i)\b(?:bugs?|bypass\w*|broken|crash\w*|fails?|inject\w*|leaks?|race|unescaped|unsafe|vulnerab\w+|wrong\w*)\b"
)


def suggested_tags(anchor: Anchor, reason: str, related: Iterable[Item]) -> tuple[str, ...]:
    """The topics of the reason and the file's name, then those of the code, then related items' tags."""
    stem = anchor.file_path.rpartition("/")[2].rsplit(".", 1)[0].lower()
    said, code = reason.lower(), anchor.text[:50_000].lower()
    topics = [
        name
        for name, (words, _) in _TOPICS.items()
        if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", said) or re.fullmatch(words, stem)
    ]
    topics += [name for name, (_, signs) in _TOPICS.items() if re.search(signs, code)]
    theirs = Counter(tag for item in related for tag in item.tags if tag not in _TYPE_NAMES)
    return clean_tags([*clean_tags(topics)[:_MOST_TOPICS], *dict(theirs.most_common(_MOST_FROM_RELATED))])


def path_tags(path: str) -> tuple[str, ...]:
    """The words of the file's name, then of the folders nearest to it."""
    *folders, name = path.lower().split("/")
    words = re.findall(r"[^\W_]+", " ".join([name.rpartition(".")[0] or name, *reversed(folders)]))
    telling = ("test" if word == "tests" else word for word in words if word not in _SAY_NOTHING)
    return tuple(dict.fromkeys(word for word in telling if 1 < len(word) <= 30 and not word.isdigit()))[:4]


def likely_type(path: str, justification: str = "") -> EvidenceType:
    if _DOCUMENTATION_PATH.search(path):
        return EvidenceType.DOCUMENTATION
    if is_test_file(path):
        return EvidenceType.TEST_SPECIFICATION
    if _NAMES_A_FAULT.search(justification):
        return EvidenceType.BUG_INVESTIGATION
    return EvidenceType.CONFIGURATION if _CONFIGURATION_PATH.search(path) else EvidenceType.CONTEXT_DEFINITION
