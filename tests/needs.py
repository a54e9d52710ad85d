"""What a test needs from outside the project."""

import os
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent
SHARED_DATA = PROJECT.parent / "shared" / "data"


def need(is_there, what):
    """Skips on a user's machine. In CI a skip would hide a broken set-up, so it fails."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
