"""Results of a chapter's own functions, reused between renders."""

import functools
import pickle
import random
import sysconfig
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy from IPython import get_ipython

from analysis import audit, cache

# How many times each call has been made in this kernel.
_call_counts: Counter[str] = Counter()


@functools.cache
def _list_installed_libraries() -> list[str]:
    return sorted(path.name for path in Path(sysconfig.get_path("purelib")).glob("*.dist-info"))


def _serialize_random_state() -> bytes:
    """Return the state of the global random generators and of those in the chapter's variables."""
    generator_types = (np.random.Generator, np.random.RandomState, random.Random)
    generators = [value for value in get_ipython().user_ns.values() if isinstance(value, generator_types)]
    return pickle.dumps([generators, random.getstate(), np.random.get_state()])


def _compute_key(function: Callable, arguments: tuple) -> str | None:
    """Return the cache key of a call, or None if its result may not be reused."""
    chapter = audit.get_audit()
    # On other threads the order of calls, and so their count, is not reproducible.
    is_main_thread = threading.current_thread() is threading.main_thread()
    if chapter is None or not is_main_thread or get_ipython() is None:
        return None
    try:
        call_hash = cache.hash_content([getattr(function, "__qualname__", None), arguments])
    except pickle.PicklingError, AttributeError, TypeError:
        return None
    if chapter.has_untracked_input():
        return None
    _call_counts[call_hash] += 1
    code = [get_ipython().history_manager.input_hist_raw, chapter.executed_code]
    return cache.hash_content(
        [chapter.state.inputs_hash, _list_installed_libraries(), code, call_hash, _call_counts[call_hash]]
    )


def compute_missing(
    function: Callable, calls: list[tuple[tuple, dict]], compute: Callable[[list[int]], Iterable[Any]]
) -> list[Any]:
    """Return the result of each of `calls` to `function`. `compute` is given the indices of those not in the cache."""
    keys = [_compute_key(function, call) for call in calls]
    chapter = audit.get_audit()
    if chapter is None or not any(keys):
        return list(compute(list(range(len(calls)))))

    entries = {index: cache.read_entry(key) for index, key in enumerate(keys) if key}
    results = {index: pickle.loads(content) for index, content in entries.items() if content is not None}
    missing = [index for index in range(len(calls)) if index not in results]
    random_state = _serialize_random_state()
    results.update(zip(missing, compute(missing), strict=True))
    # Skipping a call that drew random numbers would change every later draw.
    if not chapter.has_untracked_input() and _serialize_random_state() == random_state:
        for index in missing:
            if key := keys[index]:
                cache.write_entry(key, pickle.dumps(results[index], protocol=4))
    return [results[index] for index in range(len(calls))]


class CachedFunction[**P, T]:
    """The result of `cached`."""

    __wrapped__: Callable[P, T]

    def __init__(self, function: Callable[P, T]) -> None:
        functools.update_wrapper(self, function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        function = self.__wrapped__
        [result] = compute_missing(
            function, [(args, kwargs)], lambda missing: [function(*args, **kwargs) for _ in missing]
        )
        return result

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., T]:
        return self if instance is None else functools.partial(self, instance)  # type: ignore[arg-type]


def cached[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Reuse a slow function's results from one render of a chapter to the next.

    A result is reused while the chapter's inputs, the cells run so far and the call's arguments are unchanged. In a
    notebook or a script, and in a chapter that has read outside the project, `function` is called every time.

    Args:
        function: Its results must be picklable. Its side effects, such as printing, are skipped with it.

    Returns:
        A function with the same signature. Its `__wrapped__` is `function`.

    Example:
        >>> @an.cached
        ... def count_shutouts(games):
        ...     return int((an.stack_sides(games).runs == 0).sum())
        >>> count_shutouts(an.load_games(2016))
        276
    """
    return CachedFunction(function)
