"""Two ways to cut a call short: a MemoryError at a chosen point of it, and Ctrl-C from a timer."""

import signal
import sys
import threading


def fail_at(point, call):
    """Raise MemoryError as the `point`th function, in Python or in C, is entered or left. Returns how many were."""
    count = 0

    def count_down(frame, event, function):
        nonlocal count
        # Taking and releasing a lock allocate nothing, and the interpreter lets no signal in between them and `with`.
        if getattr(function, "__name__", "") not in ("__enter__", "__exit__", "setprofile"):
            count += 1
            if count == point:
                raise MemoryError

    sys.setprofile(count_down)
    try:
        call()
    except MemoryError:
        pass
    finally:
        sys.setprofile(None)
    return count


def interrupt_after(seconds, call):
    """Returns whether Ctrl-C came before the call had returned."""
    previous, returned = signal.signal(signal.SIGALRM, signal.default_int_handler), False
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        call()
        returned = True
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        pass
    signal.signal(signal.SIGALRM, previous)
    return not returned


def in_another_thread(call):
    """The result of the call, which fails the test if it has to wait for a lock."""
    results = []
    thread = threading.Thread(target=lambda: results.append(call()), daemon=True)
    thread.start()
    thread.join(60)
    assert results, "it hung or raised"
    return results[0]
