"""The examples in the docstrings, the README and the manual print what they show."""

import doctest
import importlib
import pkgutil
import re

import pytest

import wavetile
from support import ROOT

MODULES = ["wavetile", *(f"wavetile.{module.name}" for module in pkgutil.iter_modules(wavetile.__path__))]


def test_docstrings() -> None:
    outcomes = [
        doctest.testmod(importlib.import_module(name), extraglobs={"wavetile": wavetile}) for name in MODULES
    ]
    assert sum(outcome.failed for outcome in outcomes) == 0
    assert sum(outcome.attempted for outcome in outcomes) > 20


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_page(page: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"^```pycon\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.failed == 0 < outcome.attempted
