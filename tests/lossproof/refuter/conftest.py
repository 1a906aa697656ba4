import pytest


@pytest.fixture
def short_search(monkeypatch):
    """Where nothing is to be found, every kind of move still runs, but less often."""
    monkeypatch.setattr("lossproof.refuter.api._THOROUGH", 50_000)
