"""Every public name is documented, every example runs, and the API reference is up to date."""

import doctest
import inspect
import pkgutil
from importlib import import_module

import pytest

import ragcn
import viz
from docs.build_api import PAGE, public_names, reference

MODULES = [
    found.name
    for package in (ragcn, viz)
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    if not found.name.endswith("__main__")
]


def test_the_examples_in_docstrings_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = {name: doctest.testmod(import_module(name), optionflags=doctest.ELLIPSIS) for name in MODULES}
    assert [name for name, result in results.items() if result.failed] == []
    assert sum(result.attempted for result in results.values()) > 50


def functions_of(name, thing):
    if inspect.isclass(thing):
        for member, method in inspect.getmembers(
            thing, lambda each: inspect.isfunction(each) or inspect.ismethod(each)
        ):
            if member in vars(thing) and not member.startswith("_") and member != "forward":
                yield f"{name}.{member}", method
    elif callable(thing):
        yield name, thing


@pytest.mark.parametrize("name", [name for names in public_names().values() for name in names])
def test_a_public_name_states_its_arguments_and_result(name):
    thing = pkgutil.resolve_name(name)
    assert not callable(thing) or thing.__doc__
    for label, function in functions_of(name, thing):
        text, signature = inspect.getdoc(function) or "", inspect.signature(function)
        assert text, label
        assert [each for each in signature.parameters if each != "self" and f"{each}:" not in text] == [], label
        assert signature.return_annotation in (None, "None") or "Returns:" in text or "Yields:" in text, label


def test_the_api_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run `make api`."
