"""What becomes of followers and wanderers. It uses only the public API, and finds hazards for itself."""

import math

import numpy as np

from voxelcollide.world import Character, Input, toggle_block

ROUNDING = 2e-3  # of a fall
TOUCH, UNDERFOOT = 2e-5, 1e-3
STALL_SECONDS = 25  # without entering a new quarter of a block
DOOR_TICKS = 2


class Referee:
    def __init__(self, world, profile, options):
        self.world, self.profile, self.options = world, profile, options
        self.max_drop = options.get("max_drop", math.inf)
        cells = world.occupied_cells()
        types = [world.block_type(world.get_block(cell)) for cell in cells.tolist()]
        hurts = [block.hurts for block in types]
        self._hazards = cells[hurts] if len(cells) else np.zeros((0, 3))
        self._is_solid = np.array([block.is_solid for block in types if block.hurts], bool)

    def in_hazard(self, positions):
        """For each position, whether the body is in the cell of a block that hurts, or stands on one."""
        feet, half = np.reshape(positions, (-1, 1, 3)), self.profile.width / 2
        low, high = feet - (half, 0, half) - self._hazards, feet + (half, self.profile.height, half) - self._hazards
        low[..., 1] -= self._is_solid * UNDERFOOT
        return ((low < 1 - TOUCH) & (high > TOUCH)).all(axis=2).any(axis=1)

    def character(self, start):
        character = Character(self.world, start, profile=self.profile)
        character.flying = self.options["travel"] == "fly"
        return character

    def fate(self, way, start, goal, sprint=False):
        """None if a follower comes to rest at the goal unharmed, or else what went wrong. Doors are shut again."""
        opened = []
        try:
            fate, trail = self._follow(way, self.character(start), goal, sprint, opened)
        finally:
            for cell in opened:
                toggle_block(self.world, cell)
        inside = self.in_hazard(trail)
        return "entered a forbidden block" if (inside[1:] > inside[:-1]).any() and not inside[0] else fate

    def _follow(self, way, character, goal, sprint, opened):
        trail, seen, seconds = [character.position], set(), self.profile.tick_seconds
        idle, stays_wet, has_doors = 0, self.options["travel"] == "swim", self.options["doors"]
        while idle < STALL_SECONDS / seconds:
            before = trail[-1]
            for cell in way.doors(before) if has_doors and len(trail) % DOOR_TICKS else ():
                toggle_block(self.world, cell)
                opened.append(cell)
            character.tick(way.steer(character, sprint=sprint))
            trail.append(position := character.position)
            if character.landed_fall > self.max_drop + ROUNDING or position.y < trail[0].y - 30:
                return "fell too far", trail
            if stays_wet and not character.in_water:
                return "left the water", trail
            if (distance := math.dist(position, goal)) < 0.6:
                is_afloat = (character.in_water or character.in_lava) and not character.on_ground
                is_still = math.dist(position, before) < 0.25 * seconds or character.climbing
                if is_afloat or (is_still and distance < 0.3):
                    return None, trail
            count = len(seen)
            seen.add((position.x // 0.25, position.y // 0.25, position.z // 0.25))
            idle = 0 if len(seen) > count else idle + 1
        return "did not arrive", trail

    def wander(self, start, chance, count):
        """Places where a character stood that went at random, and started again whenever it broke a limit."""
        places, per_second = [], round(1 / self.profile.tick_seconds)
        for _ in range(count):
            trail, stands = self._stroll(start, chance, 12 * per_second, 20 / per_second)
            harmed = self.in_hazard(trail)
            end = harmed.argmax() if harmed.any() else len(trail)
            stands = [tick for tick in stands if tick < end]
            places += [trail[tick] for tick in chance.sample(stands, min(len(stands), 2))]
        return places

    def _stroll(self, start, chance, ticks, pace):
        """Its trail, and the ticks at which it stood. It ends at a fall, a leap or a bounce that no way may take."""
        character, yaw, takeoff = self.character(start), chance.uniform(0, 360), start
        trail, stands, was_on_ground = [], [], True
        for tick in range(ticks):
            if chance.random() < pace * (0.1 if character.hit_wall else 0.03):
                yaw = chance.uniform(0, 360)
            jump = chance.random() < (0.7 if character.hit_wall or character.in_water else 0.02 * pace)
            character.tick(Input(forward=1, yaw=yaw, jump=jump))
            trail.append(position := character.position)
            is_held = character.on_ground or character.in_water or character.climbing
            leap = max(abs(position.x - takeoff[0]), abs(position.z - takeoff[2])) + self.profile.width
            if max(character.fall_distance, character.landed_fall) > self.max_drop:
                break
            if (is_held and not was_on_ground and leap > self.options["max_gap"]) or (
                character.on_ground and character.velocity.y > 0.1
            ):
                break
            if character.on_ground:
                stands.append(tick)
            takeoff, was_on_ground = position if is_held else takeoff, is_held
        return trail, stands
