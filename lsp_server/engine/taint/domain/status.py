"""What has been done to untrusted data.

For data from a source, a status is a state. For data from a slot, whose state is not known while a function
is summarised, it is the change that the function makes to that state, and the conditions on it.
"""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from lsp_server.engine.models.library import Library


class Mark:
    """Bits of `Status.marks`. Plain numbers, since arithmetic on enum flags is slow."""

    UNLIKELY = 1
    """Its path has an assumption of a kind that is mostly wrong."""
    SETTING = 2
    """It has been kept among the application's settings."""
    TRUSTED = 512
    """The workspace has declared its source trusted."""
    RESOLVED_PATH = 4
    DECLARED_SAFE = 8
    """A page template will write it as it is."""
    STORED = 16
    IN_MARKUP = 32
    OPAQUE = 64
    """It came out of a call with no model, so it may not be text at all."""
    LOCAL = 128
    IN_EXCEPTION = 256
    """The value is an exception that holds the data, and not yet text."""
    STRUCTURED = 1024
    """It may be a mapping where text is expected."""
    WIDENED = 32768
    """At a limit, it was taken to be in all the parts of an object."""
    WHOLE_OBJECT = 16384
    """It is somewhere in a shared object, and it is not known whether in the part that was read."""
    IN_FILE = 1 << 20
    """The value is the path of a file, and the data is in that file."""
    IMPRECISE = WIDENED | WHOLE_OBJECT
    # The rest describe a slot, and never pass to the data that fills it.
    ALIAS = 2048
    """The value is the very one in the slot, so a part of it is a longer access path."""
    DEEP = 4096
    """The data is that of the slot and of all that is held inside it."""
    UNTRUSTED = 8192
    """The function is specialised on a caller that passes input here."""
    OF_SLOTS = ALIAS | DEEP | UNTRUSTED


_ALL = -1
_LIMITING = Mark.OPAQUE | Mark.RESOLVED_PATH | Mark.IN_EXCEPTION | Mark.WIDENED | Mark.UNLIKELY
_ENABLING = Mark.STRUCTURED | Mark.IN_MARKUP
"""Data can do less harm with one of the first, and more with one of the second."""
_WEAKENING = Mark.OPAQUE | Mark.IMPRECISE | Mark.UNLIKELY | Mark.SETTING | Mark.TRUSTED


class Status(Struct, frozen=True, gc=False, cache_hash=True):
    safe: int = 0
    """A mask of templates."""
    encoded: int = 0
    """The needs that it meets, until it is decoded. A template's own bit is for the place where it stands."""
    blocked: int = 0
    """The same for a protection that may not be enough, such as a blocklist."""
    marks: int = 0
    cleared: int = 0
    """The marks of the incoming data that are gone."""
    exposed: int = 0
    """The needs that the incoming data no longer meets."""
    places: int = 0
    """The needs of the places into which the incoming data may have been put."""
    settled: int = 0
    """The needs that it meets now, if it met those of its places."""
    requires: int = 0
    """The marks that the incoming data must have to get here."""
    forbids: int = 0

    def changed(
        self, *, safe: int = 0, encoded: int = 0, blocked: int = 0, marks: int = 0, unmarks: int = 0
    ) -> "Status":
        return Status(
            self.safe | safe,
            self.encoded | encoded,
            self.blocked | blocked,
            self.marks & ~unmarks | marks,
            self.cleared | unmarks & ~Mark.OF_SLOTS,
            self.exposed,
            self.places,
            self.settled,
            self.requires,
            self.forbids,
        )

    def then(self, change: "Status", library: Library) -> "Status | None":
        """This, followed by what a callee does. None where the callee's conditions rule it out."""
        marks, cleared = self.marks, self.cleared
        requires, forbids = self.requires, self.forbids
        undecided = ~(marks | cleared)
        if change.requires or change.forbids:
            requires |= change.requires & undecided
            forbids |= change.forbids & undecided
            if change.requires & cleared & ~marks or change.forbids & marks or requires & forbids:
                return None
        encoded, blocked, exposed = self.encoded, self.blocked, change.exposed
        places, settled = self.places, self.settled
        if change.places:
            unmet, whole = change.places & ~encoded, library.needs.whole
            if encoded or blocked:
                encoded = (encoded | change.settled) & ~whole(unmet)
                blocked = (blocked | change.settled & ~encoded) & ~whole(unmet & ~blocked)
            # What this does not decide is left to the data that comes before it.
            if left := unmet & ~self.exposed:
                places |= left & ~settled
                settled |= change.settled & whole(left)
        return Status(
            self.safe | change.safe,
            encoded & ~exposed | change.encoded,
            blocked & ~exposed | change.blocked,
            marks & ~change.cleared | change.marks & ~Mark.OF_SLOTS,
            cleared | change.cleared,
            self.exposed | exposed,
            places,
            settled,
            requires,
            forbids,
        )


ALIAS = Status(marks=Mark.ALIAS)


def of_source(safe: int, marks: int) -> Status:
    """Nothing comes before a source."""
    return Status(safe, 0, 0, marks, _ALL, _ALL)


def is_as_harmful(one: Status, other: Status) -> bool:
    """Whether a state gives every claim that the other does, on grounds as good."""
    # Data can do more for being known as text, and for being a mapping perhaps.
    may_differ = (other.marks & _WEAKENING) | (one.marks & Mark.STRUCTURED)
    return not (
        one.safe & ~other.safe
        or one.encoded & ~other.encoded
        or one.blocked & ~other.blocked
        or (one.marks ^ other.marks) & ~may_differ
    )


@lru_cache(maxsize=1 << 14)
def either(one: Status, other: Status) -> Status | None:
    """A change that leaves data as harmful as either of two, where those protect it alike."""
    details = _LIMITING | _ENABLING
    if (one.safe, one.encoded, one.blocked) != (other.safe, other.encoded, other.blocked):
        return None
    if (one.requires, one.forbids) != (other.requires, other.forbids):
        return None
    if ((one.marks ^ other.marks) | (one.cleared ^ other.cleared)) & ~details:
        return None
    marks = (one.marks | other.marks) & ~_LIMITING | one.marks & other.marks
    first, second = one.cleared & ~one.marks, other.cleared & ~other.marks
    cleared = (first | second) & _LIMITING | first & second | one.cleared & ~details
    return replace(
        one,
        marks=marks,
        cleared=cleared,
        exposed=one.exposed | other.exposed,
        places=one.places | other.places,
        settled=one.settled & other.settled,
    )


@lru_cache(maxsize=1 << 14)
def covers(one: Status, other: Status) -> bool:
    """Whether one change leaves any data at least as harmful as the other does."""
    limiting = _LIMITING | Mark.STORED | Mark.LOCAL
    ours, theirs = one.cleared & ~one.marks, other.cleared & ~other.marks
    return not (
        one.safe & ~other.safe
        or one.encoded & ~(other.encoded | other.safe)
        or one.blocked & ~(other.blocked | other.safe)
        or one.requires & ~other.requires
        or one.forbids & ~other.forbids
        or other.exposed & ~(one.exposed | other.safe)
        or other.places & ~one.places
        or one.settled & ~other.settled
        or one.marks & ~other.marks & ~_ENABLING
        or other.marks & ~one.marks & ~limiting
        or theirs & ~ours & limiting
        or ours & ~theirs & ~limiting
    )


@lru_cache(maxsize=1 << 14)
def widest(one: Status, other: Status) -> Status:
    """A change that leaves data as harmful as either of any two does."""
    limiting = _LIMITING | Mark.STORED | Mark.LOCAL
    first, second = one.cleared & ~one.marks, other.cleared & ~other.marks
    safe = one.safe & other.safe
    encoded = (one.safe | one.encoded) & (other.safe | other.encoded) & ~safe
    return Status(
        safe,
        encoded,
        (one.safe | one.blocked) & (other.safe | other.blocked) & ~safe,
        (one.marks | other.marks) & ~limiting | one.marks & other.marks,
        (first | second) & limiting | first & second,
        one.exposed | other.exposed,
        one.places | other.places,
        one.settled & other.settled,
        one.requires & other.requires,
        one.forbids & other.forbids,
    )
