"""Every public name is described, and the manual's reference says what the docstrings say."""

import inspect
import re

import pytest

from scripts import make_tables
from scripts.make_reference import FOLDER, PUBLIC, own_doc, own_members, page
from scripts.public_api import PACKAGES, field_names, member_names


def undescribed(name):
    """A field counts as described if its class's docstring names it, or names a class that has one like it."""
    doc = own_doc(name)
    if not doc:
        yield name
    if inspect.isclass(cls := PUBLIC[name]):
        words = set(re.findall(r"\w+", doc))
        models = [PUBLIC[word] for word in re.findall(r"`(\w+)`", doc) if inspect.isclass(PUBLIC.get(word))]
        words.update(*map(member_names, models))
        yield from (f"{name}.{field}" for field in field_names(cls) if field not in words)
        yield from (f"{name}.{key}" for key, member in own_members(cls).items() if not inspect.getdoc(member))


def test_every_public_name_is_described():
    assert [missing for name in PUBLIC for missing in undescribed(name)] == []


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_the_reference_is_up_to_date(package):
    assert (FOLDER / f"{package.__name__}.md").read_text(encoding="utf-8") == page(package), "run `make reference`"


@pytest.mark.parametrize("path", make_tables.PAGES, ids=lambda path: path.name)
def test_the_tables_of_fields_are_up_to_date(path):
    text = path.read_text(encoding="utf-8")
    assert "fills in:" in text
    assert text == make_tables.filled(path), "run `make reference`"
