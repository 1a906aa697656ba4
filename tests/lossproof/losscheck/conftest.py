import pytest


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on a busy machine, its threads mostly wait for each other
    yield torch
    torch.set_num_threads(threads)
