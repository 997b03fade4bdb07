"""Are paths found, and can they be followed? `python -m scripts.wandering` prints the figures of the manual.

A character wanders at random from a world's spawn. A path is asked for from there to each of some places where it
stood, and another character then follows it.
"""

import json
import math
import random
import sys
from dataclasses import dataclass, field

from tests.support.scenes import SAMPLES
from voxelcollide.world import MINECRAFT, Character, Input, Navigator, find_spawn, generate_terrain, load

BODIES = {
    "player": MINECRAFT,
    "pig": MINECRAFT.replace(width=0.9, height=0.9, crouch_scale=1, crawl_scale=1),
    "wide": MINECRAFT.replace(width=1.4, height=0.9, crouch_scale=1, crawl_scale=1),
}
MAX_DROP, MAX_GAP = 8, 2  # the wanderer starts again after a deeper fall, and a jump at a walk clears no wider gap


def follow(way, character, goal, seconds, each_tick=lambda tick: None):
    """Whether the character comes to rest at the goal in time. In water it bobs."""
    for tick in range(round(seconds / character.profile.tick_seconds)):
        each_tick(tick)
        before = character.position
        character.tick(way.steer(character))
        speed = math.dist(before, character.position) / character.profile.tick_seconds
        is_afloat = character.in_water and not character.on_ground
        if math.dist(character.position, goal) < (0.6 if is_afloat else 0.25) and (speed < 0.2 or is_afloat):
            return True
    return False


def walks(world, path, profile=MINECRAFT, start=None):
    character = Character(world, path.points[0] if start is None else start, profile=profile)
    return follow(path, character, path.points[-1], seconds=5 + 1.5 * path.length)


def wander(world, start, profile, chance, count):
    """Places where a wandering character stood, one for every 100 ticks or so."""
    places = []
    character, yaw, ticks = Character(world, start, profile=profile), 0, 0
    for _ in range(count * 400):
        if chance.random() < 0.03 or (character.hit_wall and chance.random() < 0.1):
            yaw = chance.uniform(0, 360)
        jump = chance.random() < (0.7 if character.hit_wall or character.in_water else 0.02)
        character.tick(Input(forward=1, yaw=yaw, jump=jump))
        ticks += 1
        if max(character.fall_distance, character.landed_fall) > MAX_DROP or character.in_lava or ticks > 3000:
            character, ticks = Character(world, start, profile=profile), 0
        elif character.on_ground and chance.random() < 0.015 and math.dist(character.position, start) > 2:
            places.append(character.position)
        if len(places) == count:
            break
    return places


@dataclass
class Tally:
    places: int = 0
    pathless: list = field(default_factory=list)
    stranded: list = field(default_factory=list)

    @property
    def found(self):
        return 1 - len(self.pathless) / max(self.places, 1)

    @property
    def arrived(self):
        return 1 - len(self.stranded) / max(self.places - len(self.pathless), 1)


def try_world(world, profile, count, seed=0):
    tally = Tally()
    start = find_spawn(world, near=world.spawn, body=profile.body)
    if start is None:
        return tally
    navigator = Navigator(world, profile, max_drop=MAX_DROP, max_gap=MAX_GAP)
    for place in wander(world, start, profile, random.Random(seed), count):
        tally.places += 1
        path = navigator.find_path(start, place, max_distance=1024)
        if path is None:
            tally.pathless.append((start, place))
        elif not walks(world, path, profile, start):
            tally.stranded.append((start, place))
    return tally


def sample_files():
    manifests = sorted(SAMPLES.glob("manifest*.json"))
    return [entry["file"] for manifest in manifests for entry in json.loads(manifest.read_text())["files"]]


def main(count=200, seed=2026):
    totals = {name: Tally() for name in BODIES}
    for source in [*range(3), *sample_files()]:
        world = generate_terrain(source) if isinstance(source, int) else load(SAMPLES / source)
        tallies = {name: try_world(world, profile, count, seed) for name, profile in BODIES.items()}
        print(
            f"{source!s:28}", *(f"{t.places:5} {t.found:7.1%} {t.arrived:7.1%} |" for t in tallies.values()), flush=True
        )
        for name, tally in tallies.items():
            totals[name].places += tally.places
            totals[name].pathless += tally.pathless
            totals[name].stranded += tally.stranded
    for name, tally in totals.items():
        print(
            f"{name}: {tally.places:,} places, {tally.found:.2%} got a path, {tally.arrived:.2%} of those were reached"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
