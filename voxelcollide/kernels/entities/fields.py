"""The columns of `Entities`. Each field of an entity is declared here, or with those of a character."""

from __future__ import annotations

from typing import Any, NamedTuple

from voxelcollide.kernels.character.fields import Keys, Status, Walker
from voxelcollide.kernels.character.state import Tuning
from voxelcollide.kernels.core.fields import (
    CACHE,
    DERIVED,
    FAR,
    KEPT,
    MAX_ID,
    STATUS,
    UNIT,
    Bits,
    field,
    parts,
    setting,
)
from voxelcollide.kernels.core.tolerances import ALL_LAYERS, MAX_BODY_SIZE, MAX_COORDINATE, MAX_MOTION
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.geometry.convex.shape import Convex
from voxelcollide.kernels.navigation.guide import Guide
from voxelcollide.kernels.runtime import Record, Table

NONE = -1
MAX_ENTITIES = 1 << 22  # in a saved game
OWN_LOOK = -1  # in `Track.look`: it has seen the solids for itself

FLAGS = Bits()
# The sorts. A living entity is of exactly one.
WALKER = FLAGS.add("is_walker", field("It has a profile.", role=DERIVED))
KINEMATIC = FLAGS.add("is_kinematic", field("It moves by its velocity, and nothing stops it.", role=DERIVED))
DYNAMIC = FLAGS.add(
    "dynamic",
    setting(
        "It falls, bounces, slides, floats and rides through the world, as its collider's bounding box. In a world, "
        "a collider and `gravity` make it so, unless it is a walker or a projectile, or is given `dynamic=False`. "
        "Given alone, it brings an item's gravity at any rate."
    ),
)
PROJECTILE = FLAGS.add(
    "projectile", setting("It is swept against the world and the other entities, and stops at the first that it hits.")
)
ANY_SORT = WALKER | KINEMATIC | DYNAMIC | PROJECTILE
WATCHING = WALKER | DYNAMIC | PROJECTILE  # the sorts that remember where they last saw the solids

ALIVE = FLAGS.add("is_alive", field("Destroying an entity only clears its flags.", role=DERIVED))
POSED = FLAGS.add("is_posed", field("It collides as its body, in its present pose.", role=DERIVED))
TRIGGER = FLAGS.add(
    "trigger", setting("It is reported in collisions and events. It pushes nothing, and stops no projectile or ray.")
)
PIERCEABLE = FLAGS.add("pierceable", setting("Projectiles pass through it, unless it is solid."))
SOLID = FLAGS.add(
    "solid",
    setting("It is a solid of the world too: others stand on it, ride it and are stopped by it.", needs_world=True),
)
PUSHABLE = FLAGS.add("pushable", setting("Walkers shove it. It must be solid.", applies=DYNAMIC))
LOOSE = FLAGS.add(
    "loose",
    setting(
        "It moves as a dropped item does: axis by axis, slowed by cobwebs and soul sand, and thrown back by slime.",
        applies=DYNAMIC,
    ),
)
RAILS = FLAGS.add("rails", setting("It is a cart: it follows rails, and pushes other carts.", applies=DYNAMIC))
PADDLES = FLAGS.add("paddles", setting("It is a boat: it floats on water, and its keys steer it.", applies=DYNAMIC))
STEERED = RAILS | PADDLES
BY_RULE = LOOSE | STEERED  # it has one at most, and is then moved by a file in `rules/`
GRIPS_ICE = FLAGS.add(
    "grips_ice",
    setting(
        "Its `friction` is the same on any ground. If it is `loose`, slime does not throw it back.", applies=DYNAMIC
    ),
)
POINTLIKE = FLAGS.add(
    "pointlike",
    setting("It is swept as a point. Its collider is only for liquids, triggers and queries.", applies=PROJECTILE),
)
THROWN = FLAGS.add("thrown", setting("Gravity and drag act before its move, as on a snowball.", applies=PROJECTILE))
GIVEN_FROZEN = FLAGS.add("frozen", setting("`step` leaves it alone. Others still meet it, and it pushes them."))
ATTACHED = FLAGS.add("is_attached", field("It has a parent.", role=DERIVED))
PARENT = FLAGS.add("is_parent", field("It has children.", role=DERIVED))
FROZEN = FLAGS.add("is_frozen", field("It does not move by itself: it is `frozen`, or attached.", role=DERIVED))
LANDED = FLAGS.add(
    "landed",
    field("The projectile has hit something, and moves with it until that is gone, or it is given a velocity."),
)
HALTED = FLAGS.add("halted", field("It has stopped at unloaded land, part of the way through a tick."))
IN_PLACE = LANDED | HALTED  # what a new velocity or position ends
DRIVEN = FLAGS.add("driven", field("Whether its `Character` view ticks it, and `step` does not.", role=KEPT))
FOLLOWING = FLAGS.add("following", field("Whether it follows a path or a flow field.", role=DERIVED))
ARRIVED = FLAGS.add(
    "arrived",
    field(
        "Whether it follows a way, and the last step left it at the goal, or held up by a walker that is.", role=KEPT
    ),
)
WAITING = FLAGS.add("is_waiting", field("As a follower it has stopped, at its goal or behind another.", role=KEPT))
CROSSING = FLAGS.add("is_crossing", field("As a follower it is jumping a gap or on a ladder.", role=KEPT))
HELD_UP = FLAGS.add(
    "held_up", field("As a follower, for how many ticks others have been in its way.", 0, 4095, role=KEPT)
)
SPRINTS = FLAGS.add("may_sprint", field("As a follower it sprints where there is room.", role=KEPT))
PROGRESS_FLAGS = ARRIVED | WAITING | CROSSING | HELD_UP  # what a step has found of a follower where it then was
OF_FOLLOWER = FOLLOWING | SPRINTS | PROGRESS_FLAGS
NEW = FLAGS.add("is_new", field("It has no path in the step that is yet to be searched for crossings.", role=KEPT))
PUT = FLAGS.add("was_put", field("It was put somewhere since the last step, and did not travel there.", role=KEPT))
TICKED = FLAGS.add("was_ticked", field("Its view has ticked it since the last step."))
IDLE = FLAGS.add("was_idle", field("It had no tick for the last step, so it reports no landing or turn."))
ON_RAIL = FLAGS.add("on_rail", field("Whether it is a cart on a rail, which is then its `ground_cell`.", role=STATUS))
ALOFT = FLAGS.add("is_aloft", field("As a boat, it began its last tick in the air."))
SOAKED = FLAGS.add("is_soaked", field("As a projectile or a cart on a rail, a liquid slowed it in its last tick."))
OF_RULES = ON_RAIL | ALOFT | SOAKED
ASLEEP = FLAGS.add("is_asleep", field("The last step changed nothing of it.", role=CACHE))

# A bit for each component whose value was not given, and so follows the entity's kind, its rule and the rate.
IMPLIED = Bits("implied.")


class Filter(NamedTuple):
    layer: int = setting(
        "A set of 32 bits. Two entities meet only if the layer of each shares a bit with the mask of the other.",
        0,
        ALL_LAYERS,
        default=1,
    )
    mask: int = setting("The layers of the entities that it meets, solid ones too.", 0, ALL_LAYERS, default=ALL_LAYERS)


class Physics(Record):
    """What no step changes."""

    gravity: float = setting(
        "Taken from the upward velocity in each tick: before the move if it is dynamic, and otherwise after.",
        -MAX_MOTION,
        MAX_MOTION,
        applies=ANY_SORT & ~WALKER,
        tick_power=2,
        defaults_by_sort={DYNAMIC: 0.04},
    )
    drag: float = setting(
        "The share of its velocity that is kept after each tick.",
        0,
        1,
        default=1,
        applies=ANY_SORT & ~WALKER,
        tick_power=1,
        is_kept_share=True,
    )
    liquid_drag: float = setting(
        "The same in water and lava: for a projectile in place of `drag`, and then currents push it too. With None, a "
        "projectile ignores liquids, and a dynamic entity that is wholly under loses a fifth in 1/20 s.",
        0,
        1,
        applies=DYNAMIC | PROJECTILE,
        needs_world=True,
        tick_power=1,
        is_kept_share=True,
        is_optional=True,
    )
    bounce: float = setting(
        "The share of its speed into a surface that comes back.", 0, 1, applies=DYNAMIC, needs_world=True
    )
    friction: float = setting(
        "The share of its speed along ordinary ground that it loses in a tick. On ice it loses less.",
        0,
        1,
        default=0.6,
        applies=DYNAMIC,
        needs_world=True,
        tick_power=1,
    )
    buoyancy: float = setting(
        "How many times its weight a liquid lifts when it is wholly under. Above 1, it floats.",
        0,
        100,
        applies=DYNAMIC,
        needs_world=True,
    )
    world_mask: int = setting(
        "The layers of the blocks and solids that it meets, apart from solid entities.",
        0,
        ALL_LAYERS,
        default=ALL_LAYERS,
        applies=ANY_SORT & ~KINEMATIC,
        needs_world=True,
    )
    owner: int = setting("The entity that it passes through, or None.", 0, 1 << 62, applies=PROJECTILE | DYNAMIC)
    solid: int = field("The id of its solid, or 0.", 0, MAX_ID, role=KEPT, name="solid_id")
    teleports: int = field("How often that solid was teleported.", 0, MAX_ID, role=KEPT)
    implied: int = IMPLIED.word()
    current: float = setting(
        "How many times as hard as usual currents push it.", 0, 100, default=1, applies=DYNAMIC, needs_world=True
    )
    back_off: float = setting(
        "How far it backs out of a block or a solid that it hits, along each axis that it moved on.",
        0,
        1,
        applies=PROJECTILE,
        needs_world=True,
    )
    seat_height: float = setting(
        "Of its seat, above its position. A walker sits there. With None, children stand on top of its collider.",
        0,
        MAX_BODY_SIZE,
        is_optional=True,
    )
    kind: int = field("Its place in `ENTITY_KINDS`, from 1; or 0.", 0, 255, role=KEPT)


for _name in "dynamic", "gravity", "friction", "drag", "liquid_drag", "buoyancy":
    IMPLIED.add(_name, field(f"It was given no `{_name}`.", role=KEPT))


class Anchor(NamedTuple):
    """What a projectile has landed in: a solid, an entity or, if it has a normal, a block. Or where it has halted."""

    solid: int = field("The id of the solid that it has landed in, or 0.", 0, MAX_ID)
    entity: int = field("Likewise of an entity.", 0, MAX_ID)
    offset: Vec3 = field("Its place in that solid's own coordinates, or from that entity.", -FAR, FAR)
    normal: Vec3 = field("The normal of a block that it is stuck in.", -UNIT, UNIT)
    contact: Vec3 = field(
        "Where it touches that, from its position. For a ship's block, both are in the ship's coordinates.", -FAR, FAR
    )
    flown: float = field("If it has `halted`, the share of that tick's motion that it has made.", 0, 1)


class FamilyLinks(Record):
    """An entity's place in its family."""

    parent: int = field("The entity that it is attached to, or None.", 0, MAX_ID, role=KEPT)
    offset: Vec3 = field("Its place from that, at a yaw of 0.", -MAX_MOTION, MAX_MOTION, role=KEPT)
    is_seated: bool = field("It was given no offset, and is on its parent's seat.", role=KEPT)
    has_yaw: bool = field("It was given a `yaw`, and so does not take its parent's.", role=KEPT)
    # These are ids, or 0.
    root: int = field("Its first ancestor.", role=DERIVED)
    first_child: int = field("Its children are in no order.", role=DERIVED)
    previous: int = field("Among its parent's children.", role=DERIVED)
    following: int = field("Likewise.", role=DERIVED)


def _place(meaning: str, name: str) -> Any:
    return field(meaning, -MAX_COORDINATE, MAX_COORDINATE, role=KEPT, name=name)


class Track(Record):
    """Where an entity has been."""

    earlier: Vec3 = _place("Where its path in the last step began.", "path.start")
    latest: Vec3 = _place("Where that path ended.", "path.end")
    center: Vec3 = _place("Where it last saw the solids from.", "watch.center")
    look: int = field("The number of the past that it saw then.", 0, MAX_ID, role=KEPT, name="watch.past")
    ticks_ahead: int = field("The ticks of its view that no step has yet caught up with.", 0, 1000, role=KEPT)
    signature: int = field("Of the blocks among which it fell asleep.", role=CACHE)


class Copy(NamedTuple):
    """How a step brings one column over into its draft."""

    source: Table[int]
    target: Table[int]
    stride: int  # the words of a row
    width: int  # how many of them a step may write


class Crowd(Record):
    """One row for each entity, by ascending id. Rows of destroyed entities stay for a while, with no flags."""

    count: int
    tick_length: float  # in ticks of 1/20 s
    ids: Table[int] = field("Positive; ids ascend and are never reused.", 1, MAX_ID, default=None, role=KEPT, name="id")
    flags: Table[int] = FLAGS.word()
    positions: Table[Vec3] = field(
        "Where its collider's origin is; a walker's feet.",
        -MAX_COORDINATE,
        MAX_COORDINATE,
        default=None,
        name="position",
    )
    # Pushes add to the fastest that can be set.
    velocities: Table[Vec3] = field("In blocks per tick.", -2 * MAX_MOTION, 2 * MAX_MOTION, name="velocity")
    # These three hold an index into `shapes`, `tunings` and `guides`, or NONE. If POSED, it is the first of three.
    colliders: Table[int] = field(
        "The number of its collider; -1 for none.", NONE, MAX_ENTITIES, default=NONE, role=KEPT, name="collider"
    )
    profiles: Table[int] = field(
        "Likewise of its profile.", NONE, MAX_ENTITIES, default=NONE, role=KEPT, name="profile"
    )
    followed: Table[int] = field("Likewise of its guide.", NONE, MAX_ENTITIES, default=NONE, role=KEPT, name="guide")
    filters: Table[Filter] = parts()
    physics: Table[Physics] = parts()
    keys: Table[Keys] = parts("input.")
    walkers: Table[Walker] = parts("walker.")  # of any other sort, only the `Status` and cobwebs
    anchors: Table[Anchor] = parts("anchor.")
    tracks: Table[Track] = parts()
    yaws: Table[float] = setting(
        "In degrees. It turns the offsets of its children, and not its collider. A walker's is that of its input. "
        "Any other child that is given none has its parent's. Boats and carts turn by themselves.",
        name="yaw",
    )
    spins: Table[float] = field("How fast a boat turns, in degrees in 1/20 s.", -MAX_MOTION, MAX_MOTION, name="spin")
    links: Table[FamilyLinks] = parts("link.")
    walker_words: Table[int]  # the memory of `walkers` again, to prefetch
    copies: Table[Copy]  # that make this crowd the draft of a step
    guides: Table[Guide]
    shapes: Table[Convex]
    tunings: Table[Tuning]


# What a step writes: a column, the leading part of its rows, and the flags of which some entity must have one.
STEPPED: list[tuple[str, type, int]] = [
    ("flags", int, ALIVE),
    ("positions", Vec3, ALIVE),
    ("velocities", Vec3, ALIVE),
    ("tracks", Track, ALIVE),
    ("keys", Keys, FOLLOWING),
    ("anchors", Anchor, PROJECTILE),
    ("yaws", float, ATTACHED | STEERED),
    ("spins", float, PADDLES),
    ("walkers", Status, DYNAMIC | PROJECTILE),
    ("walkers", Walker, WALKER | BY_RULE),
]
