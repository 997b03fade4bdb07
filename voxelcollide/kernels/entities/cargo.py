"""The crates of one step and the walkers near them, as boxes in a tree of their own.

They are numbered by where they are, from the lowest up, so no result depends on the order of their creation.
"""

from __future__ import annotations

from voxelcollide.kernels.core.limits import kept_in_world
from voxelcollide.kernels.core.sorting import sort_in_place
from voxelcollide.kernels.core.tolerances import SUPPORT_PROBE, TOUCH
from voxelcollide.kernels.core.vector import (
    NOWHERE,
    ZERO,
    Box,
    Vec3,
    encloses,
    gaps,
    greatest,
    grown,
    horizontal,
    is_zero,
    maximum,
    minimum,
    shifted,
    touches,
    union,
    with_y,
)
from voxelcollide.kernels.entities.crowd import interact
from voxelcollide.kernels.entities.faller import Faller, begin_at, take_up_box
from voxelcollide.kernels.entities.fields import ASLEEP, FROZEN, NONE, Crowd
from voxelcollide.kernels.entities.sleep import push_out_reach, wake
from voxelcollide.kernels.geometry import bvh
from voxelcollide.kernels.geometry.bvh import Item, Node, Search
from voxelcollide.kernels.movement.slide import sweep_horizontally, sweep_vertically
from voxelcollide.kernels.runtime import List, Record, Table, helper, inline, local, scratch
from voxelcollide.kernels.scene.filters import Layers

UNKNOWN_BEARER = -2


class CargoBody(Record):
    """A crate or a walker. A walker moves later in the step, so here it only goes where solids will take it."""

    row: int
    slot: int  # of its solid. A walker has one for this stage alone
    is_walker: bool
    bounds: Box  # from its position
    layers: Layers
    start: Vec3
    position: Vec3
    ridden: Vec3  # from its start, after its ride
    parted: Vec3  # likewise, after the pushes were passed on
    unraised: Vec3  # where it was before it was held up
    item: int  # these two are its place in the tree
    leaf: int
    is_shown: bool  # to the others
    host: int  # the crate that it began deep in, or NONE
    has_let_out: bool  # as a host, in this step
    bearer: int  # the body that it stands on, NONE or UNKNOWN_BEARER
    pressed_sides: int  # a bit for each side on which it may be in another: -X, +X, -Y and so on
    shoves: Box  # the fastest in each direction
    stage: int  # of its own move: see `move_in_turn`
    was_crushed: bool  # in the last step
    is_disturbed: bool  # these four are from its ride
    has_motions: bool
    is_carried: bool
    pushed: Vec3


class Cargo(Faller):
    """Its scene and its past have no crates in their trees."""

    before: Crowd  # the walkers are not yet in the draft, so they are read from here
    bodies: Table[CargoBody]
    first_walker_id: int  # the solids of walkers come after all others
    items: Table[Item]  # each is around all the places that a body has been shown in
    nodes: Table[Node]
    parents: Table[int]
    found: List[int]
    pending: List[int]
    load: List[int]  # a crate, and the bodies that are held up for it
    pressed_sides: int  # of all bodies together
    sleepers: int
    wake_margin: float  # nothing farther from a sleeper has an effect on it


@inline
def box_now(body: CargoBody) -> Box:
    return shifted(body.bounds, body.position)


@inline
def box_at_start(body: CargoBody) -> Box:
    return shifted(body.bounds, body.start)


@inline
def depth_between(a: Box, b: Box) -> float:
    """Negative if they are apart."""
    return -greatest(gaps(a, b))


@inline
def is_asleep(cargo: Cargo, body: CargoBody) -> bool:
    return not body.is_walker and cargo.crowd.flags[body.row] & ASLEEP != 0


@inline
def is_movable(cargo: Cargo, body: CargoBody) -> bool:
    return not cargo.before.flags[body.row] & FROZEN


@inline
def note_sleeper(cargo: Cargo, body: CargoBody) -> None:
    """A crushed one must wake when room appears anywhere that it could be pushed out to."""
    cargo.sleepers += 1
    if cargo.crowd.walkers[body.row].crushed:
        cargo.wake_margin = max(cargo.wake_margin, push_out_reach(body.bounds) + SUPPORT_PROBE)


@inline
def wake_body(cargo: Cargo, body: CargoBody) -> None:
    if is_asleep(cargo, body):
        wake(cargo.before, cargo.crowd, body.row)
        cargo.sleepers -= 1


@inline
def bodies_meet(cargo: Cargo, a: CargoBody, b: CargoBody) -> bool:
    crowd = cargo.crowd
    return (
        a.row != b.row
        and not (a.is_walker and b.is_walker)
        and interact(crowd.filters[a.row], crowd.filters[b.row])
        and crowd.physics[a.row].owner != crowd.ids[b.row]
        and crowd.physics[b.row].owner != crowd.ids[a.row]
    )


@helper
def build_cargo_tree(cargo: Cargo) -> None:
    """Its shape is for where the bodies start. Its boxes are empty until `show_body` fills them."""
    cargo.items = scratch(Item, len(cargo.bodies))
    for index in range(len(cargo.bodies)):
        cargo.items[index] = Item(box_at_start(cargo.bodies[index]), index)
    cargo.nodes = bvh.nodes_over(cargo.items)
    cargo.parents = scratch(int, len(cargo.nodes))
    for index in range(len(cargo.nodes)):
        first, size = cargo.nodes[index].first, cargo.nodes[index].size
        cargo.nodes[index] = Node(NOWHERE, first, size)
        if size == 0:
            cargo.parents[first] = cargo.parents[first + 1] = index
        for place in range(first, first + size):
            number = cargo.items[place].number
            cargo.bodies[number].item, cargo.bodies[number].leaf = place, index
            cargo.items[place] = Item(NOWHERE, number)


@helper
def show_body(cargo: Cargo, body: CargoBody) -> None:
    """Let the others meet it where it is now."""
    item, index = cargo.items[body.item], body.leaf
    box = union(item.bounds, box_now(body))
    body.is_shown, cargo.items[body.item] = True, Item(box, item.number)
    while not encloses(cargo.nodes[index].bounds, box):
        node = cargo.nodes[index]
        cargo.nodes[index] = Node(union(node.bounds, box), node.first, node.size)
        index = cargo.parents[index] if index > 0 else 0


@helper
def find_bodies(cargo: Cargo, body: CargoBody, region: Box) -> None:
    """List in `found`, in ascending order, those that a body meets and that have touched a region in this step."""
    search = local(Search)
    cargo.found.truncate(0)
    bvh.begin(search, cargo.nodes)
    while search.waiting > 0:
        leaf = bvh.next_in_box(search, cargo.nodes, region)
        for item in cargo.items.part(leaf.first, leaf.size):
            other = cargo.bodies[item.number]
            if touches(item.bounds, region) and other.is_shown and bodies_meet(cargo, body, other):
                cargo.found.append(item.number)
    sort_in_place(cargo.found)


@helper
def wake_bodies_near(cargo: Cargo, passed: Box) -> None:
    search, region = local(Search), grown(passed, cargo.wake_margin)
    bvh.begin(search, cargo.nodes)
    while search.waiting > 0 and cargo.sleepers > 0:
        leaf = bvh.next_in_box(search, cargo.nodes, region)
        for item in cargo.items.part(leaf.first, leaf.size):
            if touches(item.bounds, region):
                wake_body(cargo, cargo.bodies[item.number])


@helper
def put_body(cargo: Cargo, body: CargoBody, position: Vec3) -> bool:
    """Returns whether it has moved. It wakes those that it comes near."""
    old, place = box_now(body), kept_in_world(position)
    if is_zero(place - body.position):
        return False
    body.position = place
    if not body.is_walker:
        cargo.crowd.positions[body.row] = place
    if body.is_shown:
        show_body(cargo, body)
    wake_bodies_near(cargo, union(old, box_now(body)))
    return True


@inline
def take_up_body(cargo: Cargo, body: CargoBody) -> None:
    """Begin a query in which it meets no other body."""
    take_up_box(cargo, body.row, body.bounds, body.layers)
    begin_at(cargo, body.position)


@helper
def bearer_of(cargo: Cargo, body: CargoBody) -> int:
    """The body under most of its base when the step began, or NONE. It may overwrite `found`."""
    if body.bearer == UNKNOWN_BEARER:
        box, most = box_at_start(body), 0.0
        body.bearer = NONE
        find_bodies(cargo, body, grown(Box(box.low, with_y(box.high, box.low.y)), SUPPORT_PROBE))
        for index in cargo.found:
            below = box_at_start(cargo.bodies[index])
            shared = minimum(box.high, below.high) - maximum(box.low, below.low)
            is_under = -SUPPORT_PROBE <= box.low.y - below.high.y <= SUPPORT_PROBE and below.low.y < box.low.y
            is_under &= min(shared.x, shared.z) > TOUCH and cargo.bodies[index].host == NONE
            if is_under and shared.x * shared.z > most:
                body.bearer, most = index, shared.x * shared.z + TOUCH
    return body.bearer


@helper
def slid_by(cargo: Cargo, motion: Vec3) -> Vec3:
    """How far the body of the query gets, along walls and up gentle slopes."""
    at = sweep_vertically(cargo, ZERO, motion.y).at if motion.y > 0.0 else ZERO
    at = sweep_horizontally(cargo, at, horizontal(motion))
    return sweep_vertically(cargo, at, motion.y).at if motion.y < 0.0 else at
