"""Spare cores for the several models of one target."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def side_by_side(calls: Iterable[Callable[[], _Result]], processes: int) -> Iterator[_Result]:
    """The calls' results in order, made `processes` at a time as they are asked for.

    Each call but the first of a round runs in a fork, so none may depend on what another changes.
    """
    waiting = iter(calls)
    while this_round := list(islice(waiting, processes)):
        forks = [_fork(call) for call in this_round[1:]]
        try:
            results = [this_round[0](), *(_result(*each) for each in forks)]
        finally:
            for process, pipe in forks:
                pipe.close()
                process.kill()
                process.join()
        yield from results


def _fork(call: Callable[[], object]) -> tuple[Any, Connection]:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)

    def answer() -> None:
        ours.close()
        try:
            theirs.send((call(), None))
        except Exception as error:
            theirs.send((None, error))

    process = context.Process(target=answer)
    process.start()
    theirs.close()
    return process, ours


def _result(process: Any, pipe: Connection) -> Any:
    try:
        result, error = pipe.recv()
    except EOFError:
        process.join()
        raise ChildProcessError(f"a model's process ended with status {process.exitcode}") from None
    if error:
        raise error
    return result
