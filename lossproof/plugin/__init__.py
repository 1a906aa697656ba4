"""The pytest plugin.

Every pytest run in the environment loads this, whatever its version, so it imports nothing slow
and nothing recent. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import pytest

from lossproof.readers import discovery


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "derivation_folders",
        "names of the folders that hold lossproof derivations",
        type="args",
        default=[discovery.FOLDER],
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "lossproof: a step of a derivation")
    names = config.getini("derivation_folders")
    if hasattr(config, "ArgsSource"):  # new in pytest 7.2
        from lossproof.plugin.collection import Collection

        config.pluginmanager.register(Collection(names), "lossproof-collection")
    elif any(discovery.is_ours(config.rootpath / name) for name in names):
        raise pytest.UsageError(
            f"pytest {pytest.__version__} cannot check this project's derivations. "
            "Upgrade it to 7.2 or later, or leave them out with -p no:lossproof"
        )
