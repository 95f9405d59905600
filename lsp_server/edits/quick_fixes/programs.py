"""The programs that take their operands as data, with the options that they are known to have.

None can be made to run anything by an operand, and each but `echo` ends its options at `--`.
"""

from typing import NamedTuple


class KnownProgram(NamedTuple):
    flags: str = ""
    """The letters of the options that take no value."""
    valued: str = ""
    """Those that take one, which may be input."""


_DIGITS = "0123456789"
_GREP = KnownProgram("EFGHILPRabchilnoqrsvwxz", "ABCem")
_CHECKSUM = KnownProgram("bt")

PROGRAMS = {
    "basename": KnownProgram("a", "s"),
    "cat": KnownProgram("AETbenstuv"),
    "cp": KnownProgram("Rafnprv"),
    "cut": KnownProgram("s", "bcdf"),
    "df": KnownProgram("Pahikl"),
    "dirname": KnownProgram(),
    "du": KnownProgram("achkmsx", "d"),
    "egrep": _GREP,
    "fgrep": _GREP,
    "file": KnownProgram("Lbi"),
    "grep": _GREP,
    "gunzip": KnownProgram("cfkqtv"),
    "gzip": KnownProgram("cdfkqtv" + _DIGITS),
    "head": KnownProgram("qv" + _DIGITS, "cn"),
    "id": KnownProgram("Ggnru"),
    "ls": KnownProgram("1AFLRSadhilnprst"),
    "md5sum": _CHECKSUM,
    "mkdir": KnownProgram("pv", "m"),
    "mv": KnownProgram("fnv"),
    "ping": KnownProgram("46nqv", "Wcistw"),
    "rm": KnownProgram("Rdfrv"),
    "rmdir": KnownProgram("pv"),
    "sha1sum": _CHECKSUM,
    "sha256sum": _CHECKSUM,
    "sha512sum": _CHECKSUM,
    "sort": KnownProgram("Vbfghnru", "kt"),
    "stat": KnownProgram("L", "c"),
    "tail": KnownProgram("qv" + _DIGITS, "cn"),
    "touch": KnownProgram("acm"),
    "uniq": KnownProgram("cdiu"),
    "wc": KnownProgram("Lclmw"),
    "zcat": KnownProgram("f"),
}
