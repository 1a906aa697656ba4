import pytest

from lossproof.refuter.limits import budget


@pytest.fixture
def arithmetic():
    """The refuter's functions count their work, and do none without a budget."""
    with budget(10**12):
        yield
