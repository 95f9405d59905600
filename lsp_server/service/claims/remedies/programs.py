"""The programs that take their operands as data, with the options that they are known to have.

None can be made to run anything by an operand, and each but `echo` ends its options at `--`.
"""

from typing import NamedTuple


class Program(NamedTuple):
    flags: str = ""
    """The letters of the options that take no value."""
    valued: str = ""
    """Those that take one, which may be input."""


_DIGITS = "0123456789"
_GREP = Program("EFGHILPRabchilnoqrsvwxz", "ABCem")
_CHECKSUM = Program("bt")

PROGRAMS = {
    "basename": Program("a", "s"),
    "cat": Program("AETbenstuv"),
    "cp": Program("Rafnprv"),
    "cut": Program("s", "bcdf"),
    "df": Program("Pahikl"),
    "dirname": Program(),
    "du": Program("achkmsx", "d"),
    "egrep": _GREP,
    "fgrep": _GREP,
    "file": Program("Lbi"),
    "grep": _GREP,
    "gunzip": Program("cfkqtv"),
    "gzip": Program("cdfkqtv" + _DIGITS),
    "head": Program("qv" + _DIGITS, "cn"),
    "id": Program("Ggnru"),
    "ls": Program("1AFLRSadhilnprst"),
    "md5sum": _CHECKSUM,
    "mkdir": Program("pv", "m"),
    "mv": Program("fnv"),
    "ping": Program("46nqv", "Wcistw"),
    "rm": Program("Rdfrv"),
    "rmdir": Program("pv"),
    "sha1sum": _CHECKSUM,
    "sha256sum": _CHECKSUM,
    "sha512sum": _CHECKSUM,
    "sort": Program("Vbfghnru", "kt"),
    "stat": Program("L", "c"),
    "tail": Program("qv" + _DIGITS, "cn"),
    "touch": Program("acm"),
    "uniq": Program("cdiu"),
    "wc": Program("Lclmw"),
    "zcat": Program("f"),
}
