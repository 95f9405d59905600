"""A frozen copy of the files that the engine reads."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal, Self

from lsp_server.workspace.text import split_lines, with_newlines

FileKind = Literal["python", "template", "api_description"]

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_SOURCE_BYTES = 512 * 1024 * 1024

_KINDS: dict[str, FileKind] = {
    **dict.fromkeys(("py", "pyw", "wsgi"), "python"),
    **dict.fromkeys(("html", "htm", "xhtml", "jinja", "jinja2", "j2"), "template"),
    **dict.fromkeys(("yaml", "yml", "json"), "api_description"),
}
_OTHER_LANGUAGES = {
    "c": "C", "cc": "C++", "cpp": "C++", "cs": "C#", "go": "Go", "java": "Java", "js": "JavaScript",
    "jsx": "JavaScript", "mjs": "JavaScript", "kt": "Kotlin", "lua": "Lua", "php": "PHP", "rb": "Ruby",
    "rs": "Rust", "scala": "Scala", "sh": "shell", "swift": "Swift", "ts": "TypeScript",
    "tsx": "TypeScript", "ipynb": "notebook", "pyx": "Cython",
}  # fmt: skip


@lru_cache(maxsize=1 << 16)
def kind_of(path: str) -> FileKind | None:
    """What the engine would read this file as."""
    return _KINDS.get(path.rpartition(".")[2].lower())


def language_without_engine(path: str) -> str | None:
    return _OTHER_LANGUAGES.get(path.rpartition(".")[2].lower())


def id_of_digests(digests: Mapping[str, str]) -> str:
    listing = "".join(f"{path}\0{digests[path]}\n" for path in sorted(digests))
    return "snap:" + hashlib.sha256(listing.encode("utf-8", "replace")).hexdigest()[:32]


def is_read_by_engine(path: str, text: str) -> bool:
    kind = kind_of(path)
    return "operationId" in text if kind == "api_description" else kind is not None


@dataclass(frozen=True)
class SourceFile:
    """Decoded text with `\\n` line ends, so that its digest is the same in every checkout."""

    text: str
    digest: str

    @classmethod
    def of(cls, text: str) -> Self:
        text = with_newlines(text)
        return cls(text, hashlib.sha256(text.encode("utf-8", "replace")).hexdigest())

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)


@dataclass(frozen=True)
class Snapshot:
    files: Mapping[str, SourceFile]
    passed_over: Mapping[str, str] = field(default_factory=dict)
    """Files that the engine would have read, each with the reason that it cannot."""
    other_languages: Mapping[str, int] = field(default_factory=dict)
    """How many files there are in each language that has no engine."""
    excluded: tuple[str, ...] = ()
    """Python files that the settings leave out. They can still rebind what the others define."""
    scripts: Mapping[str, str] = field(default_factory=dict)
    """So can Python in other kinds of file. For each of them, `scripts.names_in_script`."""

    @cached_property
    def id(self) -> str:
        """For comparing within this machine. What is shown is `redaction.snapshots.public_id`."""
        return id_of_digests({path: source.digest for path, source in self.files.items()})

    def with_texts(self, texts: Mapping[str, str | None]) -> Self:
        """This snapshot with some files replaced, added or (for None) removed."""
        files = dict(self.files)
        for path, text in texts.items():
            if text is not None and is_read_by_engine(path, text):
                files[path] = SourceFile.of(text)
            else:
                files.pop(path, None)
        passed_over = {path: why for path, why in self.passed_over.items() if path not in texts}
        return replace(self, files=files, passed_over=passed_over)
