"""Marks as `slow` what `make check` leaves out: tests that start a process or need a model or a browser, and all but
the first case of a test that runs the command.
"""

import inspect
from pathlib import Path

import pytest

COSTLY = {"subprocess", "browser", "small_model", "jbb_wheel", "torch", "accuracy", "correction"}


def names_reached(function, seen):
    """The modules and fixtures that a function names, itself or through the tests' other functions."""
    function = inspect.unwrap(function)
    if function in seen or Path(function.__code__.co_filename).parent != Path(__file__).parent:
        return
    seen.add(function)
    codes = [function.__code__]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        yield from code.co_names
        if "getfixturevalue" in code.co_names:
            yield from code.co_consts
        for helper in filter(inspect.isfunction, map(function.__globals__.get, code.co_names)):
            yield from names_reached(helper, seen)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in items:
        fixtures = [definitions[-1].func for definitions in item._fixtureinfo.name2fixturedefs.values()]
        names = {name for function in (item.function, *fixtures) for name in names_reached(function, set())}
        is_another_case = "cli" in item.fixturenames and item.function in seen
        # Only tests that share a model or a real server are grouped.
        if is_another_case or COSTLY & {*names, *item.fixturenames} or item.get_closest_marker("xdist_group"):
            item.add_marker("slow")
        seen.add(item.function)
