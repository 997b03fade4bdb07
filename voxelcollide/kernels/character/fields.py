"""What a character is told, and what it reports and remembers. Each field of a character is declared here."""

from __future__ import annotations

from typing import Any, NamedTuple

from voxelcollide.kernels.core.fields import EFFECT, FAR, KEPT, MAX_ID, STATUS, UNIT, Bits, field, parts
from voxelcollide.kernels.core.tolerances import MAX_CELL, MAX_MOTION
from voxelcollide.kernels.core.vector import Vec3
from voxelcollide.kernels.runtime import Record
from voxelcollide.kernels.scene.records import Source

POSES = ("standing", "crouching", "crawling")
STANDING, CROUCHING, CRAWLING = range(3)
# What `Status.support` holds in place of a block's number.
SOME_BLOCK = 1
MAX_PITCH = 90.0
_LONGEST_WAIT = 1000  # ticks
LONGEST_CHARGE = 100.0


class Keys(NamedTuple):
    forward: float = field("Negative is backward.", -1, 1, role=KEPT)
    left: float = field("Negative is to the right.", -1, 1, role=KEPT)
    yaw: float = field("In degrees: 0 faces +Z, and 90 faces -X.", role=KEPT)
    jump: bool = field("Also swims, climbs, flies up and opens elytra.", role=KEPT)
    sprint: bool = field("Starts a sprint, which lasts until `forward` is let go or a wall ends it.", role=KEPT)
    sneak: bool = field("Crouches, slows and guards edges; also sinks and flies down.", role=KEPT)
    pitch: float = field(
        "In degrees; positive looks down. It steers a sprinting swim and a glide.", -MAX_PITCH, MAX_PITCH, role=KEPT
    )
    use_item: bool = field(
        "Eating, blocking or drawing a bow: it slows the keys to a fifth, and no sprint can start.", role=KEPT
    )


NO_KEYS = Keys(0.0, 0.0, 0.0, False, False, False, 0.0, False)


def _level(meaning: str, highest: int = 255) -> Any:
    return field(meaning, 0, highest, role=EFFECT)


def _ability(meaning: str) -> Any:
    return field(meaning, role=EFFECT)


# `Effects` is packed into two words, so that a crowd with none pays for two.
POTIONS, GEAR = Bits("effects."), Bits("effects.")
SPEED = POTIONS.add("speed", _level("Each level adds 20% to the speed on the ground."))
SLOWNESS = POTIONS.add("slowness", _level("Each level takes 15% from it."))
JUMP_BOOST = POTIONS.add("jump_boost", _level("Each level adds 0.1 to the speed of a jump."))
SLOW_FALLING = POTIONS.add("slow_falling", _level("It falls under a gravity of 0.01."))
LEVITATION = POTIONS.add("levitation", _level("It rises by about 0.9 blocks a second for each level."))
DOLPHINS_GRACE = POTIONS.add("dolphins_grace", _level("It keeps much more of its speed in water."))
BLINDNESS = POTIONS.add("blindness", _level("It cannot sprint."))
DEPTH_STRIDER = GEAR.add(
    "depth_strider", _level("Each level, up to 3, brings its speed in water nearer to that on land.")
)
SWIFT_SNEAK = GEAR.add("swift_sneak", _level("Each level adds 15% of the walking speed to a sneak."))
SOUL_SPEED = GEAR.add("soul_speed", _level("Soul sand and soul soil speed it up."))
FROZEN_TICKS = GEAR.add(
    "frozen_ticks",
    _level(
        "Frost slows it, to half at 140. Minecraft adds 1 for each tick `in_powder_snow`, and else takes 2.", 2**31 - 1
    ),
)
LEATHER_BOOTS = GEAR.add("leather_boots", _ability("It walks on powder snow, and climbs in it."))
ELYTRA = GEAR.add("elytra", _ability("Pressing jump in mid-air starts a glide."))
ROCKET = GEAR.add("rocket", _ability("A firework drives its glide."))
MAY_FLY = GEAR.add("may_fly", _ability("Pressing jump twice starts or ends flight, and landing ends it."))
DOUBLE_TAP_SPRINT = GEAR.add("double_tap_sprint", _ability("Pressing forward twice starts a sprint."))


def _status(meaning: str, *limits: float, **options: Any) -> Any:
    return field(meaning, *limits, role=STATUS, **options)


# The modes of travel, of which it is in one at most. One that paddles upright is ON_FOOT.
MODE = Bits()
ON_FOOT = 0
FLYING = MODE.add(
    "flying", _status("Creative flight: jump rises and sneak sinks. Landing ends it only with `Effects.may_fly`.")
)
SWIMMING = MODE.add("swimming", _status("Whether it lies flat in a sprinting swim, which the pitch steers."))
GLIDING = MODE.add("gliding", _status("Whether its elytra are open."))

HELD = Bits()
SNEAK_KEY = HELD.add("was_sneaking", field("Sneak was held in the last tick."))
JUMP_KEY = HELD.add("was_jumping", field("Jump was held in the last tick."))
FORWARD_KEY = HELD.add("was_advancing", field("`forward` was positive in the last tick."))


class Status(Record):
    """What the last tick did to anything that meets the world."""

    on_ground: bool = _status("Whether its last fall was stopped. For a walker it lasts one tick past a ledge.")
    hit_wall: bool = _status("Whether a wall shortened the last move.")
    hit_ceiling: bool = _status("Whether a ceiling stopped the last rise.")
    hit_unloaded: bool = _status("Whether the edge of the loaded land stopped it, or it waits for land to arrive.")
    crushed: bool = _status("Whether a moving solid has left it no room, even to crawl.")
    fall_distance: float = _status("How far it has fallen since it last stood, swam, climbed or stuck.", 0)
    landed_fall: float = _status("The height of the fall that ended in the last tick, for fall damage; otherwise 0.", 0)
    support: Source = parts(
        cell=_status("The cell of the block that it stands on.", -MAX_CELL - 64, MAX_CELL + 64, name="ground_cell"),
        block=_status("Whether it stands on a block.", 0, SOME_BLOCK, name="on_block"),
        solid=_status("The id of the solid that it stands on, or 0.", 0, MAX_ID, name="ground_solid"),
    )
    ground_normal: Vec3 = _status("The unit normal of its ground, or zero when it is not `on_ground`.", -UNIT, UNIT)
    ground_velocity: Vec3 = _status(
        "How far a moving solid or a conveyor under it carried it in the last tick.", -FAR, FAR
    )
    ground_turn: Vec3 = _status("Where its ground turned +Z to in the last tick, at any length; or zero.", -FAR, FAR)
    deck: int = field("The id of the solid that last carried it, until anything else holds it; or 0.", 0, MAX_ID)
    deck_velocity: Vec3 = field("What it keeps of that solid's velocity in the air.", -MAX_MOTION, MAX_MOTION)


class Walker(Status):
    """All that a player remembers between ticks, apart from position and velocity. Zeroed, it is a fresh player."""

    ran_into_wall: bool = field("It met a wall squarely enough to end a sprint.")
    sprinting: bool = _status("Whether it sprints. A sprint outlasts its key.")
    held: int = HELD.word()
    mode: int = MODE.word()
    potions: int = POTIONS.word()
    gear: int = GEAR.word()
    in_water: bool = _status("Whether any part of it is in water.")
    in_lava: bool = _status("Whether any part of it was in lava when the last tick began.")
    in_powder_snow: bool = _status("Whether it touched powder snow in the last tick.")
    eyes_in_water: bool = field("Its eyes began the last tick under water.")
    climbing: bool = _status("Whether its feet are in a ladder, a vine or the like.")
    entangled: bool = field("A block such as a cobweb slows its next move.")
    drag: Vec3 = field("The factors by which it does.", 0, 4)
    pose: int = _status("Crawling is also the pose of swimming and gliding.", choices=POSES)
    jump_cooldown: int = field("The ticks until a held key jumps again.", 0, _LONGEST_WAIT)
    sprint_tap: int = field("The ticks that are left for a second press of forward.", 0, _LONGEST_WAIT)
    jump_tap: int = field("Likewise of jump.", 0, _LONGEST_WAIT)
    pressed_solid: int = field("The id of an entity's solid that it presses on, or 0.", 0, MAX_ID)
    pressing: Vec3 = field("The velocity at which it would shove that.", -3 * MAX_MOTION, 3 * MAX_MOTION)
    jump_time: float = field("At other rates than 20: the time since it jumped, in 1/20 s; 0 if it is in no jump.", 0)
    jump_slipperiness: float = field("Likewise: that of the ground that it jumped from.", 0, 2)
    # Steps carry a driven walker between its ticks, and its ticks report that.
    carried: Vec3 = field("How far the last step carried it.", -FAR, FAR)
    is_adrift: bool = field("That was through the air, by its `deck_velocity`.")
    carry_ticks: int = field("For how many more ticks that stands for the velocity of its ground.", 0, _LONGEST_WAIT)
    carried_turn: Vec3 = field("How steps have turned its ground since its last tick, as in `ground_turn`.", -FAR, FAR)
    was_crushed: bool = field("Whether they have crushed it.")
    jump_charge: float = field("With `charges_jump`, how long jump has been held, in 1/20 s.", 0, LONGEST_CHARGE)
