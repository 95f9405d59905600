"""What routes and exposure mean for each type of claim."""

GUARD_REMOVED = "guard_removed"
MISSING_GUARD = frozenset({"missing_authentication", "missing_authorization"})
ABOUT_A_ROUTE = MISSING_GUARD | {"csrf", GUARD_REMOVED}
"""They stand on a handler, and their own messages name its route."""
ABOUT_A_RECORD = frozenset({"idor", "mass_assignment"})
EXCUSED_IF_PUBLIC = MISSING_GUARD | {"idor", GUARD_REMOVED}
SENT_BY_THE_VICTIM = frozenset({"csrf", "xss", "open_redirect", "header_injection"})
"""A link makes the victim's browser send the request, so the attacker need not get past any guard."""
WITHOUT_ROUTES = frozenset(
    {"dead_code", "constant_propagation", "hardcoded_secret", "debug_enabled", "null_deref"}
)
"""Such a fault is no part of what a route offers to an attacker, even if it is written in a handler."""
