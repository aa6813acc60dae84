"""The examples in the docstrings, the README and the manual print what they show."""

import doctest
import importlib
import pkgutil

import pytest

import wavetile
from support import ROOT, assert_page_holds

# The one subpackage needs PyTorch.
MODULES = [
    "wavetile",
    *(one.name for one in pkgutil.iter_modules(wavetile.__path__, "wavetile.") if not one.ispkg),
]


def test_docstrings() -> None:
    outcomes = [
        doctest.testmod(importlib.import_module(name), extraglobs={"wavetile": wavetile}) for name in MODULES
    ]
    assert sum(outcome.failed for outcome in outcomes) == 0
    assert sum(outcome.attempted for outcome in outcomes) > 20


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_page(page: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    assert_page_holds(page)
