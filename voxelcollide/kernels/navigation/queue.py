"""A bucket queue (Dial's), which is several times as fast as a heap. Priorities in one bucket count as equal."""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from voxelcollide.kernels.runtime import Int32, List, Record, Table, helper, inline

END = -1
WINDOW = 2048


class _Waiting(NamedTuple):
    item: int
    following: int  # in its bucket's linked list


class _Distant(NamedTuple):
    item: int
    bucket: float


class BucketQueue(Record):
    """Only a window of buckets exists. What lies beyond waits in `distant` until the window is empty and moves on."""

    buckets_per_unit: float
    window_start: float
    current: int  # all buckets before it are empty
    waiting_count: int
    heads: Annotated[Table[Int32], WINDOW]
    waiting: List[_Waiting]  # rows that have been taken stay until the window moves
    distant: List[_Distant]


@helper
def begin_queue(queue: BucketQueue, bucket_width: float) -> None:
    queue.buckets_per_unit = 1.0 / bucket_width
    queue.window_start = 0.0
    queue.current = queue.waiting_count = 0
    queue.waiting.truncate(0)
    queue.distant.truncate(0)
    for bucket in range(WINDOW):
        queue.heads[bucket] = END


@inline
def push(queue: BucketQueue, item: int, priority: float) -> None:
    _put(queue, item, priority * queue.buckets_per_unit)


@inline
def _put(queue: BucketQueue, item: int, bucket: float) -> None:
    if bucket - queue.window_start >= WINDOW:
        queue.distant.append(_Distant(item, bucket))
        return
    slot = max(int(bucket - queue.window_start), queue.current)
    queue.waiting.append(_Waiting(item, queue.heads[slot]))
    queue.heads[slot] = len(queue.waiting) - 1
    queue.waiting_count += 1


@inline
def pop(queue: BucketQueue) -> int:
    """The item that came last into the first bucket, or END."""
    if queue.waiting_count == 0:
        if len(queue.distant) == 0:
            return END
        _move_window(queue)
    while queue.heads[queue.current] == END:
        queue.current += 1
    item, queue.heads[queue.current] = queue.waiting[queue.heads[queue.current]]
    queue.waiting_count -= 1
    return item


@helper
def _move_window(queue: BucketQueue) -> None:
    queue.window_start = math.inf
    for distant in queue.distant:
        queue.window_start = min(queue.window_start, distant.bucket)
    queue.window_start -= queue.window_start % 1.0  # so that no item decides where the buckets of others begin
    queue.current = 0
    queue.waiting.truncate(0)
    kept = 0
    for index in range(len(queue.distant)):
        distant = queue.distant[index]
        if distant.bucket - queue.window_start < WINDOW:
            _put(queue, distant.item, distant.bucket)
        else:
            queue.distant[kept] = distant
            kept += 1
    queue.distant.truncate(kept)
