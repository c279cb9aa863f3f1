"""The options that choose which scenarios run, on which interpreters and build."""

import os

import pytest

from support import interpreters
from support.whoheld import ROOT


def pytest_addoption(parser):
    parser.addoption(
        "--build",
        default=os.environ.get("WHOHELD_TEST_BUILD", ROOT / "build"),
        help="the build folder to test (default: $WHOHELD_TEST_BUILD, or build)",
    )
    parser.addoption(
        "--pythons",
        default=os.environ.get("WHOHELD_TEST_PYTHONS", ",".join(interpreters.SUPPORTED)),
        help="interpreters, such as 3.9,3.14t,system (default: $WHOHELD_TEST_PYTHONS, or all)",
    )
    parser.addoption("--slow", action="store_true", help="also run the slow tests")


def chosen_pythons(config):
    names = config.getoption("pythons").split(",")
    if not set(names) <= set(interpreters.SUPPORTED):
        raise pytest.UsageError(f"--pythons takes any of {','.join(interpreters.SUPPORTED)}")
    return names


def pytest_configure(config):
    chosen_pythons(config)
    config.addinivalue_line("markers", "pythons(*names): limits the python fixture to these")


def pytest_generate_tests(metafunc):
    if "python" in metafunc.fixturenames:
        limit = metafunc.definition.get_closest_marker("pythons")
        # The same string objects each time: pytest reuses a fixture only for an identical one.
        names = [name for name in interpreters.SUPPORTED if not limit or name in limit.args]
        metafunc.parametrize("python", names, indirect=True, scope="module")


def python_of(item):
    """The name of its interpreter: the python fixture's, or a parameter named `version`."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return parameters.get("python") or parameters.get("version") or ""


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    unwanted = set(interpreters.SUPPORTED) - set(chosen_pythons(config))

    def is_wanted(item):
        too_slow = item.get_closest_marker("slow") and not config.getoption("slow")
        return not too_slow and python_of(item) not in unwanted

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    # Tests that share a traced run must be neighbours, or pytest would make it again for each.
    # The install tests compile for minutes in the time that others leave, so they start first.
    items[:] = sorted(
        filter(is_wanted, items),
        key=lambda item: (item.path.name != "test_install.py", item.path, python_of(item)),
    )
