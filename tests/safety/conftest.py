import pytest

from benchmarks.crashes import hear_ctrl_c


@pytest.fixture(autouse=True)
def ctrl_c():
    hear_ctrl_c()
