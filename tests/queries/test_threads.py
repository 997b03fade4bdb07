"""Splitting a batch over threads."""

import threading
import time
from queue import SimpleQueue

import pytest

from voxelcollide._support.threads import in_parts


def test_ctrl_c_while_waiting_for_a_thread_leaves_no_work_running(monkeypatch):
    caller, has_begun, finished = threading.get_ident(), threading.Event(), []

    class Interrupted(SimpleQueue):
        def get(self):
            raise KeyboardInterrupt

    def work(rows):
        if threading.get_ident() == caller:
            assert has_begun.wait(60)
        else:
            has_begun.set()
            time.sleep(0.05)
        finished.append(rows.start)

    monkeypatch.setattr("voxelcollide._support.threads.SimpleQueue", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        in_parts(work, 2, threads=2, least_share=1)
    assert sorted(finished) == [0, 1]
