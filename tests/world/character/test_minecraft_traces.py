"""The player against other implementations: prismarine-physics' trajectories, and azalea's exact positions."""

import pytest

from tests.support.scenes import floor_world, read_json
from voxelcollide.world import Character, Input, World

RESTING = (0, -0.0784000015258789, 0)
# On this tick prismarine-physics is free of the cobweb that it has just left, and the game is not. A recording shows
# that the cell where a move starts still acts: b_powder_snow_boots_climb_out.
DEPARTURES = {"cobweb_walk_through": 69}


@pytest.mark.parametrize("trace", read_json("minecraft-traces.json")["scenarios"], ids=lambda trace: trace["name"])
def test_prismarine_trace(trace):
    world = World()
    for fill in trace["fills"]:
        world.fill(fill["from"], fill["to"], fill["block"])
    player = Character(world, trace["start"], velocity=trace["velocity"])
    player.on_ground = trace["on_ground"]
    keys = [
        Input(**{k: v for k, v in held.items() if k != "ticks"})
        for held in trace["inputs"]
        for _ in range(held["ticks"])
    ]
    for tick, (pressed, position, grounded) in enumerate(zip(keys, trace["positions"], trace["grounded"], strict=True)):
        start = player.position
        player.tick(pressed)
        if tick == DEPARTURES.get(trace["name"]):
            assert player.position.z - start.z == pytest.approx((position[2] - start.z) * 0.25, abs=1e-4)
            return
        assert player.position == pytest.approx(position, rel=0, abs=1e-4), tick
        assert player.on_ground == grounded, tick


def test_azalea_sprint_then_sneak_to_the_last_bit():
    player = Character(floor_world(), (0.5, 0, 0.5), velocity=RESTING)
    player.on_ground = True
    path = []
    for sneak in False, False, True, True, True:
        player.tick(Input(forward=1, sprint=True, sneak=sneak))
        path.append(player.position.z)
    assert path == [0.6274000124096872, 0.8243604396746886, 1.0593008578621674, 1.2257983479146455, 1.3549259948648078]
    assert player.velocity.y == RESTING[1]
