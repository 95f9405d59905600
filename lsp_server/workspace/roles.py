"""What a file is for, as far as its path tells."""

import re
from functools import lru_cache

from lsp_server.workspace.snapshot import kind_of

_PYTHON_TEST = re.compile(r"(^|/)(tests?|testing)/|(^|/)(test_[^/]*|tests|[^/]*_tests?|conftest)\.py$")
# In Python, `spec` more often names a specification than a test.
_OTHER_TEST = re.compile(r"(?i)(^|[/_.-])(tests?|specs?)([/_.-]|$)")
_MIGRATION = re.compile(r"(^|/)(migrations|alembic)/")


@lru_cache(maxsize=1 << 16)
def is_test_file(path: str) -> bool:
    return bool((_PYTHON_TEST if kind_of(path) == "python" else _OTHER_TEST).search(path))


def is_production(path: str) -> bool:
    return not (is_test_file(path) or _MIGRATION.search(path))
