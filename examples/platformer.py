"""A platformer with a feel of its own: double jump, dash and coyote time, on lifts and a windmill. It plays itself.

`Character.move` does the colliding and the riding. The rest is in `Hero.tick`, in blocks and seconds.
"""

import math

from voxelcollide import AABB, rotation_matrix
from voxelcollide.world import MINECRAFT, Character, World

RATE = 60  # ticks a second
RUN, JUMP, DASH, GRAVITY = 6, 10, 18, 30
DASH_TICKS = 12
COYOTE_TICKS = 6  # for so long after running off a ledge, a jump still counts as one from the ground


class Level:
    """It runs along +X."""

    def __init__(self):
        self.world = World()
        self.seconds = 0.0
        self.start = self.platform(-2, 4, top=0)
        self.ledge = self.platform(10, 14, top=1)
        self.lift = self.platform(14, 17, top=1)
        self.ferry = self.platform(17, 20, top=6)
        self.dock = self.platform(26, 30, top=6)
        self.goal = self.platform(41, 46, top=8)
        self.sails = [self.world.add_box(AABB((-4, -0.1, -1), (4, 0.1, 1)), (34.5, 6, 0)) for _ in range(2)]
        self.tick()

    def platform(self, left, right, top):
        return self.world.add_box(AABB((0, -0.5, -1), (right - left, 0, 1)), (left, top, 0))

    def tick(self):
        self.seconds += 1 / RATE
        self.swing = (1 - math.cos(self.seconds)) / 2  # from 0 to 1 and back
        self.angle = 20 * self.seconds
        self.world.place_solid(self.lift, position=(14, 1 + 5 * self.swing, 0))
        self.world.place_solid(self.ferry, position=(23 - 6 * self.swing, 6, 0))
        for index, sail in enumerate(self.sails):
            self.world.place_solid(sail, rotation=rotation_matrix((0, 0, -1), self.angle + 90 * index))


class Hero:
    def __init__(self, world):
        self.body = Character(world, (0, 0, 0), profile=MINECRAFT.at_rate(RATE))
        self.rise = 0.0
        self.ticks_in_air = 0
        self.dash_left = 0
        self.may_double_jump = self.may_dash = True

    def tick(self, run=0, jump=False, dash=False):
        """`run` is from -1 to 1. `jump` and `dash` are true in the tick in which their key goes down."""
        if jump and self.ticks_in_air <= COYOTE_TICKS:
            say("jumps in coyote time" if self.ticks_in_air else "jumps")
            self.rise, self.ticks_in_air = JUMP, math.inf
        elif jump and self.may_double_jump:
            say("double jumps")
            self.rise, self.may_double_jump = JUMP, False
        if dash and self.may_dash:
            say("dashes")
            self.dash_left, self.may_dash = DASH_TICKS, False

        self.rise = 0.0 if self.dash_left else self.rise - GRAVITY / RATE
        speed = run * (DASH if self.dash_left else RUN)
        move = self.body.move((speed / RATE, self.rise / RATE, 0))

        self.dash_left = max(self.dash_left - 1, 0)
        self.ticks_in_air = 0 if move.on_ground else self.ticks_in_air + 1
        if move.on_ground or move.hit_ceiling:
            self.rise = 0.0
        if move.on_ground:
            self.may_double_jump = self.may_dash = True


def until(is_done, **keys):
    while not is_done():
        yield keys


def script(level, hero):
    """The keys for each tick, as a player would press them."""
    body = hero.body

    def at_peak():
        return hero.rise <= 0

    yield from until(lambda: hero.ticks_in_air == 4, run=1)  # a little too late
    yield {"run": 1, "jump": True}
    yield from until(at_peak, run=1)
    yield {"run": 1, "jump": True}
    yield from until(lambda: body.position.x > 13.5, run=1)

    yield from until(lambda: level.swing < 0.02)
    yield from until(lambda: body.position.x > 16.5, run=1)
    yield from until(lambda: level.swing > 0.98)
    say("has ridden the lift")
    yield from until(lambda: body.position.x > 19, run=1)
    yield from until(lambda: level.swing < 0.02)
    say("has ridden the ferry")
    yield from until(lambda: body.position.x > 29.5, run=1)

    yield from until(lambda: 80 < level.angle % 90 < 82)  # a sail is coming up to the dock
    yield from until(lambda: body.position.x > 31, run=1)
    yield from until(lambda: body.ground_normal.x > math.sin(math.radians(35)))
    say("has ridden the windmill")
    for _ in range(2):
        yield {"run": 1, "jump": True}
        yield from until(at_peak, run=1)
    yield {"run": 1, "dash": True}
    yield from until(lambda: body.ground_solid is level.goal, run=1)


def say(news):
    x, y, _ = hero.body.position
    print(f"{level.seconds:5.2f} s, at ({x:4.1f}, {y:4.1f}): {news}")


level = Level()
hero = Hero(level.world)
for keys in script(level, hero):
    level.tick()
    hero.tick(**keys)
    if hero.body.crushed or hero.body.position.y < -5 or level.seconds > 60:
        raise SystemExit(f"The run failed after {level.seconds:.2f} s, at {tuple(hero.body.position)}.")
say("reaches the goal")
