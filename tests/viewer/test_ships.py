"""Ships in the viewer, without a window. What happens aboard is compared with what happens on land."""

import math

import numpy as np
import pytest

from tests.support.viewer.playing import tap, wait
from voxelcollide import Vec3, rotation_matrix
from voxelcollide.viewer import Game
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.inspector import inspect, sweep_both_ways
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.viewer._render.blocks.terrain import Terrain
from voxelcollide.world import MINECRAFT, Entities, Solid, World, load, look_angles

UP = (0, 1, 0)
SIZE = 640, 360
START = Vec3(0.4, 0, 0.5)  # off the middle, where rounding would choose a door's hinge
# The first heading in degrees, and then the velocity and the turn in a tick.
VOYAGES = {
    "still": (0, (0, 0, 0), 0),
    "turned": (130, (0, 0, 0), 0),
    "sailing": (0, (0.9, 0.2, -0.4), 0),
    "turning": (50, (0.5, -0.1, 0.3), 2),
}
any_voyage = pytest.mark.parametrize("voyage", VOYAGES)


def deck():
    blocks = World()
    blocks.fill((-8, -1, -8), (8, -1, 24), "stone")
    return blocks


def ashore(blocks, **options):
    play = Play(blocks, Entities(blocks), Options(position=START, **options))
    play.controls.captured = True
    wait(play, 3)
    return play


def aboard(blocks, voyage, *, as_entity=False, **options):
    """The player stands as it does `ashore`, and the ship is under way."""
    heading, velocity, turn = VOYAGES[voyage]
    world = World()
    ship = world.add_blocks(blocks, (40.3, 7, -9), rotation=rotation_matrix(UP, -heading))
    entities, feet = Entities(world), ship.to_world(START)
    player = entities.create(feet, profile=MINECRAFT) if as_entity else None
    play = Play(world, entities, Options(position=feet, yaw=heading, player=player, **options))
    play.controls.captured = True
    wait(play, 3)

    def sail():
        share = play.tick_length
        rotation = rotation_matrix(UP, -turn * share) @ ship.rotation
        world.place_solid(ship, position=ship.position + Vec3(*velocity) * share, rotation=rotation)

    play.on_tick = sail
    wait(play, 3)
    play.update(0.01)
    return play, ship


def contents(blocks):
    ids, palette = blocks.get_blocks((-9, -2, -9), (9, 5, 25))
    return np.array(palette)[ids].tolist()


def compose(composer):
    return composer.compose(SIZE, 0.01, budget=math.inf)


@any_voyage
@pytest.mark.parametrize("as_entity", [False, True])
def test_clicks_do_aboard_what_they_do_on_land(voyage, as_entity):
    def build(play, blocks):
        for slot, pitch, *clicks in [
            ("1", 90, "mouse_right"),  # into the player
            ("1", 60, "mouse_right", "mouse_left"),  # just before its feet
            ("1", 22, "mouse_right"),
            ("2", 22, "mouse_right"),
            ("3", 39, "mouse_right"),
            ("3", 10, "mouse_right"),  # which opens the door
            ("4", 80, "mouse_middle"),
            ("4", 17, "mouse_left"),
        ]:
            play.controls.pitch = pitch
            for key in slot, *clicks:
                tap(play, key)
                yield contents(blocks), play.hotbar.copy(), play.target and play.target.cell
                wait(play, 1)

    hotbar = "oak_stairs", "oak_fence", "oak_door", "glass"
    land, (play, ship) = deck(), aboard(deck(), voyage, as_entity=as_entity, hotbar=hotbar)
    expected = list(build(ashore(land, hotbar=hotbar), land))
    assert list(build(play, ship.blocks)) == expected
    assert len({str(blocks) for blocks, *_ in expected}) == 7  # the bare deck, and six edits
    assert (play.world.chunks(), play.hotbar[3], play.saver.has_edits) == ({}, "stone", True)


@any_voyage
def test_no_block_is_built_into_a_walker_aboard(voyage):
    play, ship = aboard(deck(), voyage, pitch=39)
    walker = play.entities.create(ship.to_world((0.5, 0, 2.5)), profile=MINECRAFT)
    wait(play, 2)
    tap(play, "mouse_right")
    assert (play.target.adjacent_cell, ship.blocks.get_block((0, 0, 2))) == ((0, 0, 2), "air")
    play.entities.destroy(walker)
    tap(play, "mouse_right")
    assert ship.blocks.get_block((0, 0, 2)) == "stone_bricks"


@any_voyage
def test_with_its_head_in_a_vine_a_player_aims_past_it(voyage):
    blocks = deck()
    blocks.set_block((0, 1, 0), "vine")
    blocks.set_block((0, 1, 2), "scaffolding")
    play, ship = aboard(blocks, voyage, pitch=-12)
    assert (play.target.solid, play.target.cell) == (ship, (0, 1, 2))


def test_the_nearer_of_land_and_ship_is_aimed_at_and_a_removed_ship_is_not():
    blocks = World()
    blocks.set_block((0, 0, 0), "gold_block")
    play = ashore(deck())
    play.world.set_block((0, 1, 3), "bricks")
    ship, seen = play.world.add_blocks(blocks, (0, 1, 2)), []
    for change in (
        lambda: tap(play),  # before any tick has seen it
        lambda: wait(play, 1),
        lambda: (play.world.move_solid(ship, (0, 0, 2)), wait(play, 2)),
        lambda: (play.world.move_solid(ship, (0, 0, -2)), wait(play, 2)),
        lambda: (play.world.remove_solid(ship), tap(play)),
    ):
        change()
        assert len(compose(FrameComposer(play)).lines) > 0
        seen.append(play.target.block)
    assert seen == ["gold_block", "gold_block", "bricks", "gold_block", "bricks"]


def test_a_block_that_only_the_ship_defines_is_outlined_picked_and_broken():
    blocks = deck()
    blocks.set_block((0, 1, 2), blocks.define_block("boiler", color="#123456"))
    play, ship = aboard(blocks, "sailing")
    compose(FrameComposer(play))
    tap(play, "mouse_middle", "mouse_right")
    compose(FrameComposer(play))
    assert ship.blocks.block_counts()["boiler"] == 2
    tap(play, "mouse_left")
    assert ship.blocks.block_counts()["boiler"] == 1


@any_voyage
@pytest.mark.parametrize("third_person", [False, True])
@pytest.mark.parametrize("rate", [20, 60])
def test_the_camera_and_the_outline_keep_their_places_aboard(voyage, third_person, rate):
    blocks = deck()
    blocks.fill((-3, 0, -2), (3, 5, -2), "stone")  # it pushes the camera in
    play, _ = aboard(blocks, voyage, pitch=30, profile=MINECRAFT.at_rate(rate))
    land = ashore(blocks, pitch=30)
    play.is_third_person = land.is_third_person = third_person
    tap(land)
    composer, expected = FrameComposer(play), compose(FrameComposer(land))
    _, velocity, turn = VOYAGES[voyage]
    sag = 1.2 * math.hypot(*velocity) * math.radians(turn) / 8  # of a tick's arc, whose chord the camera follows
    for _ in range(25):
        play.update(0.013)
        frame = compose(composer)
        ((_, pose, _, _),) = frame.ships
        assert math.dist(pose.to_local(frame.camera.eye), expected.camera.eye) < sag + 1e-5
        assert frame.camera.axes @ pose.rotation == pytest.approx(expected.camera.axes, abs=1e-6)
        outline = (frame.lines["position"] + frame.camera.anchor - pose.position) @ pose.rotation
        assert outline == pytest.approx(expected.lines["position"] + expected.camera.anchor, abs=2e-3)


@any_voyage
@pytest.mark.parametrize("as_entity", [False, True])
def test_a_jump_looks_as_it_does_on_land(voyage, as_entity):
    (play, _), land = aboard(deck(), voyage, as_entity=as_entity), ashore(deck())
    land.update(0.01)
    composer, heights = FrameComposer(play), []
    for each in play, land:
        tap(each, "space")
    for _ in range(70):
        for each in play, land:
            each.update(0.013)
        frame = compose(composer)
        ((_, pose, _, _),) = frame.ships
        assert look_angles(frame.camera.axes[2] @ pose.rotation)[0] == pytest.approx(0, abs=1e-6)
        # A body flies straight, and a point of a turning deck does not.
        assert pose.to_local(frame.camera.eye) == pytest.approx(land.eye, abs=0.1 if voyage == "turning" else 1e-5)
        heights.append(land.eye.y)
    assert (max(heights) > 2.8, heights[-1]) == (True, pytest.approx(1.62))


@any_voyage
def test_in_third_person_a_game_aims_at_the_same_part_of_the_deck(voyage):
    (play, ship), land, aims = aboard(deck(), voyage, pitch=30), ashore(deck(), pitch=30), []
    play.is_third_person = land.is_third_person = True
    sail = play.on_tick
    play.on_tick = lambda: (aims.append(Game(play).aim @ ship.rotation), sail())
    wait(play, 3)
    assert np.array(aims) == pytest.approx(np.array([Game(land).aim] * 3), abs=1e-6)


def test_a_player_that_has_fallen_overboard_turns_no_more():
    play, ship = aboard(deck(), "turning")
    play.world.set_block((0, -900, 0), "stone")  # or it would fall out of the world
    ship.blocks.fill((-2, -1, -2), (2, -1, 2), "air")
    wait(play, 15)
    yaw = play.controls.yaw
    wait(play, 5)
    assert (play.controls.yaw, play.player.on_ground) == (yaw, False)


@any_voyage
def test_a_walker_that_stands_or_jumps_aboard_is_not_drawn_walking(voyage):
    play, ship = aboard(deck(), voyage)
    walker = play.entities.create(ship.to_world((0.5, 0, 3.5)), profile=MINECRAFT)
    wait(play, 4)
    composer, facings = FrameComposer(play), []
    for count in range(80):
        play.entities.set_inputs(walker, jump=20 < count < 30 and voyage != "turning")
        play.update(0.013)
        frame = compose(composer)
        ((yaw, stride, _),) = frame.figures[0].instances["pose"]
        facings.append((-math.sin(yaw), 0, math.cos(yaw)) @ frame.ships[0].pose.rotation)
        assert stride == pytest.approx(0, abs=1e-4)
    assert np.ptp(facings, axis=0).max() < 1e-5


def test_a_mount_is_drawn_walking_and_its_rider_is_not():
    play = ashore(deck())
    mount, rider = play.entities.create_many([(0, 0, 3), (3, 0, 3)], profile=MINECRAFT)
    play.entities.attach(rider, mount)
    play.entities.set_inputs(mount, forward=1)
    wait(play, 5)
    (figures,) = play.interpolator.entity_batches(play.camera(1), 0.5)
    assert (figures.instances["pose"][:, 1] != 0).tolist() == [True, False]


@any_voyage
def test_debris_stays_where_the_block_was(voyage):
    blocks = deck()
    blocks.set_block((0, 1, 2), "gold_block")
    play, _ = aboard(blocks, voyage)
    tap(play, "mouse_left")
    composer = FrameComposer(play)
    for _ in range(25):
        play.update(0.013)
        frame = compose(composer)
        middle = frame.figures[0].instances["offset"].mean(axis=0) + frame.camera.anchor
        assert frame.ships[0].pose.to_local(middle) == pytest.approx((0.5, 1.5, 2.5), abs=0.45)


def test_sailing_meshes_nothing_and_an_edit_only_its_chunk(monkeypatch):
    play, ship = aboard(deck(), "turning")
    composer = FrameComposer(play)
    assert compose(composer).ships[0].changes.keys() == ship.blocks.chunks().keys()
    monkeypatch.delattr(Solid, "bounds")
    for _ in range(40):
        wait(play, 1)
        assert [grid.changes for grid in compose(composer).grids] == [{}, {}]
    state = play.world.snapshot()
    ship.blocks.set_block((4, -1, 4), "air")
    frame = compose(composer)
    ((key, mesh),) = frame.ships[0].changes.items()
    assert mesh.quads.tobytes() == Terrain(ship.blocks).update(frame.camera, math.inf)[key].quads.tobytes()
    play.world.restore(state)
    wait(play, 1)
    assert len(compose(composer).ships[0].changes[key].quads) == len(mesh.quads) - 2


def test_a_ship_is_culled_where_it_is_and_grows_past_its_first_chunks():
    play = ashore(deck())
    ship, composer = play.world.add_blocks(World()), FrameComposer(play)
    wait(play, 1)
    assert [grid.chunks for grid in compose(composer).ships] == [[]]
    ship.blocks.set_block((405, 0, 0), "stone")
    for degrees, z, expected in (-90, -350, [[(25, 0, 0)]]), (90, 350, [[]]), (-90, 0, []), (90, 450, [[(25, 0, 0)]]):
        play.world.place_solid(ship, position=(0, 0, z), rotation=rotation_matrix(UP, degrees))
        wait(play, 2)
        assert [grid.chunks for grid in compose(composer).ships] == expected


@any_voyage
def test_the_overlay_shows_and_sweeps_a_ship(voyage):
    blocks = deck()
    blocks.fill((-3, 0, 2), (3, 0, 2), "oak_slab")
    play, ship = aboard(blocks, voyage)
    rows, (white, *_), _ = inspect(play, 0.01, "")
    assert ("ground state", "on_ground, slope 0") in [row[:2] for row in rows]
    ends = np.round((white.ends.reshape(-1, 3) - ship.position) @ ship.rotation, 6).tolist()
    assert ([1, 0.5, 2] in ends, {y for _, y, _ in ends}) == (True, {-1, 0, 0.5})
    box = play.player.aabb.translated(ship.to_world((0.5, 2, 2.5)) - play.player.position)
    assert sweep_both_ways(play, box, Vec3(0, -4, 0)) == (pytest.approx((0, -1.5, 0), abs=1e-5),) * 2


def test_edits_aboard_are_saved_and_another_ship_in_the_file_is_kept(tmp_path):
    path, other = tmp_path / "slot.vcw", deck()
    other.set_block((0, -1, 9), "gold_block")
    aboard(other, "turned")[0].world.save(path)
    play, ship = aboard(deck(), "turned", pitch=39, save_path=path)
    tap(play, "mouse_right")
    play.save_on_closing()
    (saved,), (kept,) = load(path).solids, load(tmp_path / "slot-replaced.vcw").solids
    assert (saved.blocks.get_block((0, 0, 2)), contents(saved.blocks)) == ("stone_bricks", contents(ship.blocks))
    assert (saved.rotation.tolist(), contents(kept.blocks)) == (ship.rotation.tolist(), contents(other))
