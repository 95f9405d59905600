"""The checks that follow no taint. A new one is a module and a row of `CHECKS`."""

from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any, Literal, NamedTuple

from lsp_server.engine.checks import (
    built_strings,
    ciphers,
    constants,
    cors,
    dead_code,
    debug,
    nulls,
    secrets,
    settings,
    timing,
    web_tokens,
)
from lsp_server.engine.checks.disclosure import logged_secrets, sent_errors
from lsp_server.engine.checks.passwords import check as passwords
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
    concerns: Callable[[Program, Unit, Set[str]], bool] | None = None
    """A quick test of the names and literals in a function. Only those that pass it are analysed."""


CHECKS = {
    "hardcoded_secret": Check(secrets.secrets, Reporting.of_patterns),
    "debug_enabled": Check(debug.debug_settings, Reporting.of_patterns),
    "setting": Check(settings.settings, settings.report, has_own_type=False, concerns=settings.concerns),
    "cors_misconfiguration": Check(cors.open_origins, Reporting.of_patterns, concerns=cors.concerns),
    "jwt_unverified": Check(web_tokens.token_faults, web_tokens.report, concerns=web_tokens.concerns),
    "weak_cipher": Check(ciphers.cipher_faults, Reporting.of_patterns, concerns=ciphers.concerns),
    "timing_comparison": Check(timing.comparisons, Reporting.of_patterns, concerns=timing.concerns),
    "password": Check(
        passwords.password_faults, passwords.report, has_own_type=False, concerns=passwords.concerns
    ),
    "sensitive_logging": Check(logged_secrets.logged_secrets, logged_secrets.report),
    "error_exposure": Check(sent_errors.sent_errors, sent_errors.report),
    "built_string": Check(built_strings.built_strings, built_strings.report, "quick", has_own_type=False),
    "null_deref": Check(nulls.null_dereferences, nulls.report, "thorough", covers_tests=True),
    "dead_code": Check(dead_code.dead_code, dead_code.report, "thorough"),
    "constant_propagation": Check(constants.constant_facts, constants.report, "thorough"),
}
