"""Overproof: proofs that integer arithmetic overflows exactly when it should."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verify.api import *  # noqa: F403
    from verify.language.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that `verify --help` and pytest start without them."""
        if name == "__all__":
            return import_module("verify.language.public").__all__
        for home in () if name.startswith("_") else ("verify.language.public", "verify.api"):
            if name in import_module(home).__all__:
                return getattr(import_module(home), name)
        raise AttributeError(f"module 'verify' has no attribute {name!r}")
