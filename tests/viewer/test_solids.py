"""Solids that turn, materials, one-way blocks and other tick rates, as the viewer shows them."""

import itertools

import numpy as np
import pytest

from tests.support.viewer.playing import start, tap, wait
from voxelcollide import AABB, Vec3, rotation_matrix
from voxelcollide.viewer._play.inspector import inspect, sweep_both_ways
from voxelcollide.viewer._render.camera import Camera
from voxelcollide.world import MINECRAFT, Solid

UP = (0, 1, 0)
ARM = AABB((2, 0, -0.5), (12, 1, 0.5))
either_form = pytest.mark.parametrize("form", ["box", "mesh"])


def add(world, form, box, *arguments, **options):
    if form == "box":
        return world.add_box(box, *arguments, **options)
    return world.add_mesh(box.to_triangles(), *arguments, **options)


def drawn(play, tick_fraction):
    """The vertices of the only solid, in the world."""
    camera = play.camera(1)
    (batch,) = [b for m in (False, True) for b in play.interpolator.shadow_casters(camera, tick_fraction, moving=m)]
    return batch.model.vertices["position"] @ batch.rotation.T + batch.instances["offset"] + camera.anchor


@either_form
@pytest.mark.parametrize("degrees", [1e-9, 0.01, 10, -120, 179.9])
def test_between_ticks_a_solid_follows_a_screw_about_any_hinge(form, degrees):
    play, axis, hinge = start(), np.array([1, 2, -2]) / 3, np.array([3, 20, 1])
    first = rotation_matrix((1, 0, 0), 40)
    solid = add(play.world, form, ARM, (0, 30, 0), rotation=first)

    def screwed(points, share):
        return (points - hinge) @ rotation_matrix(axis, degrees * share).T + hinge + axis * share

    wait(play, 1)
    position = screwed(np.array(solid.position), 1)
    play.world.place_solid(solid, position=position, rotation=rotation_matrix(axis, degrees) @ first)
    wait(play, 1)
    before = ARM.to_triangles().reshape(-1, 3) @ first.T + (0, 30, 0)
    for share in 0, 0.3, 0.8, 1:
        points = screwed(before, share)
        assert drawn(play, share) == pytest.approx(points, abs=1e-4)
        assert all(play.interpolator.solids_near(AABB(point - 1e-6, point + 1e-6)) for point in points)
    wait(play, 1)
    assert drawn(play, 0) == pytest.approx(screwed(before, 1), abs=1e-4)


def test_a_solid_that_takes_the_id_of_one_rolled_back_is_drawn_in_its_place():
    play = start()
    saved = play.world.snapshot()
    first = play.world.add_box(ARM)
    wait(play, 1)
    revision = play.interpolator.static_revision
    play.world.restore(saved)
    assert play.world.add_box(ARM, (0, 9, 0)).id == first.id
    wait(play, 1)
    assert drawn(play, 1).min(axis=0) == pytest.approx(ARM.min + (0, 9, 0))
    assert play.interpolator.static_revision > revision


def test_a_solid_entity_is_drawn_once():
    play = start()
    play.entities.create((0, 0, 5), collider=ARM, solid=True)
    wait(play, 1)
    camera = play.camera(1)
    assert [len(batch.instances) for batch in play.interpolator.entity_batches(camera, 1)] == [1]
    assert play.interpolator.solid_batches(camera, 1) == []


def test_half_a_turn_in_one_tick_is_drawn():
    play = start()
    solid = play.world.add_box(ARM)
    wait(play, 1)
    play.world.place_solid(solid, rotation=rotation_matrix(UP, 180))
    wait(play, 1)
    assert drawn(play, 0) == pytest.approx(ARM.to_triangles().reshape(-1, 3), abs=1e-4)
    assert np.abs(drawn(play, 0.5)).max(axis=0) == pytest.approx((0.5, 1, 12), abs=1e-4)


def test_a_turning_mesh_is_culled_where_it_is_without_a_look_at_its_triangles(monkeypatch):
    play = start()
    solid = add(play.world, "mesh", ARM, rotation=rotation_matrix(UP, 90))
    wait(play, 1)
    monkeypatch.delattr(Solid, "bounds")
    for degrees, yaw in (90, 180), (-90, 0), (180, 90):
        play.world.place_solid(solid, rotation=rotation_matrix(UP, degrees))
        wait(play, 2)
        cameras = {each: Camera(eye=Vec3(0, 0.5, 0), yaw=each, fov=30, aspect=1) for each in (0, 90, 180, 270)}
        assert [each for each, camera in cameras.items() if play.interpolator.solid_batches(camera, 0.5)] == [yaw]


def test_a_solid_without_a_color_takes_its_materials():
    play = start()
    for options in {"material": "gold_block"}, {"material": "gold_block", "color": "#010203"}, {}:
        play.world.add_box(ARM, **options)
    play.world.add_mesh(np.zeros((0, 3, 3)))
    wait(play, 1)
    gold, own, plain, _ = play.interpolator.shadow_casters(play.camera(1), 1, moving=False)
    assert tuple(gold.instances["tint"][0]) == play.world.block_type("gold_block").color
    assert tuple(own.instances["tint"][0]) == (1, 2, 3, 255)
    assert [batch.model.by_slope for batch in (gold, own, plain)] == [False, False, True]


@either_form
def test_the_overlay_shows_and_sweeps_a_turned_solid(form):
    play = start()
    add(play.world, form, AABB((2, 0, -1), (3, 2, 1)), rotation=rotation_matrix(UP, -90))  # +X becomes +Z
    wait(play, 1)
    ends = {tuple(end) for end in inspect(play, 0.01, "").lines[0].ends.reshape(-1, 3).tolist()}
    assert {end for end in ends if end[1] > 0} >= set(itertools.product((-1, 1), (2,), (2,)))
    assert not any(end[0] > 1 and end[1] > 0 for end in ends)
    per_axis, swept = sweep_both_ways(play, AABB((0, 1, 0), (0.5, 1.5, 1)), Vec3(0.4, 0, 4))
    assert (per_axis, swept) == (pytest.approx((0.4, 0, 1)), pytest.approx((0.1, 0, 1)))


@pytest.mark.parametrize("rate", [20, 60])
def test_on_a_turntable_the_camera_keeps_facing_the_same_part_of_it(rate):
    play = start(position=Vec3(0, 3, -1), profile=MINECRAFT.at_rate(rate))
    table = play.world.add_box(AABB((-3, 2, -3), (3, 3, 3)))
    wait(play, 3)
    ticks = itertools.count(1)
    play.on_tick = lambda: play.world.place_solid(table, rotation=rotation_matrix(UP, next(ticks) * 200 / rate))
    for _ in range(100):
        play.update(0.013)
        camera = play.camera(1)
        (batch,) = play.interpolator.solid_batches(camera, play.tick_fraction)
        assert camera.axes[2] == pytest.approx(batch.rotation[:, 2], abs=1e-6)
    assert play.controls.yaw == pytest.approx(110, abs=12)


@pytest.mark.parametrize("rate", [30, 60, 240])
def test_another_tick_rate_changes_no_speed(rate):
    def after_half_a_second(profile):
        play = start(profile=profile)
        play.controls.press("w")
        play.debris.burst(Vec3(0, 30, 0), (0, 0, 0, 255))
        tap(play, "q")
        wait(play, 6)
        ((_, debris, _),) = play.debris.batches(np.zeros(3), 1)
        (ball,) = play.entities.get_positions(play.entities.ids)
        wait(play, 4)
        return play.ticks, play.player.position.z, ball, debris["offset"].mean(axis=0)

    _, walked, ball, debris = after_half_a_second(MINECRAFT)
    expected = rate // 2, pytest.approx(walked, rel=0.1), pytest.approx(ball, abs=0.2), pytest.approx(debris, abs=0.2)
    assert after_half_a_second(MINECRAFT.at_rate(rate)) == expected


@pytest.mark.parametrize("head_in", ["air", "vine"])
@pytest.mark.parametrize(("cell", "pitch"), [((0, 1, 2), -12), ((0, 3, 0), -90)])
def test_scaffolding_is_picked_and_broken_from_the_side_and_from_below(head_in, cell, pitch):
    play = start(pitch=pitch)
    play.world.set_block((0, 1, 0), head_in)
    play.world.set_block(cell, "scaffolding")
    tap(play, "mouse_middle")
    assert play.target.distance == pytest.approx((play.target.point - play.player.eye).length())
    tap(play, "mouse_left")
    assert (play.hotbar[play.slot], play.world.get_block(cell)) == ("scaffolding", "air")
