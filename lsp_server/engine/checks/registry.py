"""The checks that follow no taint. A new one is a module and a row of `CHECKS`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from lsp_server.engine.checks import built_strings, constants, dead_code, debug, nulls, secrets
from lsp_server.engine.checks.disclosure import logged_secrets, sent_errors
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit


class Check(NamedTuple):
    analyse: Callable[[Program, Unit], Sequence[Any]]
    """A query about one function. Its results are stored on disk, so they hold no IR and no place."""
    report: Callable[[Reporting, list[Any]], Iterable[Finding]]
    """Makes findings of the results for all functions."""
    modes: Literal["all", "quick", "thorough"] = "all"
    """A thorough check runs in quick mode only if it is named, and stops at a time limit."""
    covers_tests: bool = False
    """Otherwise it leaves out tests and migrations, unless it is named."""
    has_own_type: bool = True
    """Whether its key in `CHECKS` is its claim type. Otherwise it reports other templates' types."""


CHECKS = {
    "hardcoded_secret": Check(secrets.secrets, secrets.report),
    "debug_enabled": Check(debug.debug_settings, Reporting.of_patterns),
    "sensitive_logging": Check(logged_secrets.logged_secrets, logged_secrets.report),
    "error_exposure": Check(sent_errors.sent_errors, sent_errors.report),
    "built_string": Check(built_strings.built_strings, built_strings.report, "quick", has_own_type=False),
    "null_deref": Check(nulls.null_dereferences, nulls.report, "thorough", covers_tests=True),
    "dead_code": Check(dead_code.dead_code, dead_code.report, "thorough"),
    "constant_propagation": Check(constants.constant_facts, constants.report, "thorough"),
}
