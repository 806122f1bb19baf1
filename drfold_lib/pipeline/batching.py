"""On a GPU, a network's task is computed together with the next ones of like length."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any, TypeVar

from drfold_lib.networks.running import batch_shape
from drfold_lib.pipeline.step import Step

_Result = TypeVar("_Result")
#: The results that wait in this process for their own task's turn, by key.
_ahead: dict[str, Any] = {}


def in_company(step: Step, predict: Callable[[list[Step]], list[_Result]]) -> _Result:
    """What `predict` gives for `step`, alone or in a batch."""
    if step.task.key in _ahead:
        return _ahead.pop(step.task.key)
    shape = batch_shape(step.molecule.length)
    near = takewhile(lambda each: batch_shape(each.molecule.length) == shape, step.following)
    due = (each for each in near if each.task.member == step.task.member and each.is_due())
    company = list(islice(due, shape[0] - 1))
    if company:
        # The fault may be another target's, which must fail alone.
        with suppress(ArithmeticError, RuntimeError, ValueError):
            own, *others = predict([step, *company])
            _ahead.update(zip((each.task.key for each in company), others, strict=True))
            return own
    return predict([step])[0]
