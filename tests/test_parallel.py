import os
import signal
from functools import partial
from itertools import count, islice

import pytest

from drfold_lib.parallel import side_by_side


@pytest.mark.parametrize("processes", [1, 2, 3])
def test_results_come_in_order_from_an_endless_supply(processes):
    calls = (partial(lambda n: (n * n, os.getpid()), n) for n in count())
    squares, makers = zip(*islice(side_by_side(calls, processes), 7), strict=True)
    assert squares == (0, 1, 4, 9, 16, 25, 36)
    assert len(set(makers[:processes])) == processes


def test_a_forks_error_or_death_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(side_by_side([int, lambda: 1 / 0], 2))
    with pytest.raises(ChildProcessError, match="-9"):
        list(side_by_side([int, lambda: os.kill(os.getpid(), signal.SIGKILL)], 2))
