"""Components: their declarations, their defaults, and those that would have no effect."""

import dataclasses
import typing

import pytest

import voxelcollide as vc
from tests.support.scenes import CRATE, CUBE, ITEM, floor_world, run_steps
from voxelcollide.kernels.character.fields import POSES, Keys
from voxelcollide.kernels.core.fields import STATE, STATUS
from voxelcollide.kernels.entities.fields import STEPPED
from voxelcollide.world import (
    MINECRAFT,
    BlockProperties,
    BlockType,
    Components,
    Effects,
    Entities,
    Entity,
    Input,
    WalkerStatus,
    World,
    load_game,
    save_game,
)
from voxelcollide.world._blocks.block_type import BEHAVIOURS
from voxelcollide.world._character.character import PoseName
from voxelcollide.world._entities.columns import PLACES
from voxelcollide.world._entities.components import COMPONENTS, OTHER_COMPONENTS, REPORTED

ORIGIN = (0, 0, 0)


def names_in(cls):
    return {field.name for field in dataclasses.fields(cls)}


def test_the_public_annotations_are_those_of_the_declared_fields():
    components = {*COMPONENTS, *OTHER_COMPONENTS}
    assert Components.__annotations__.keys() == components
    assert names_in(Entity) == {*components, "id", "position", "input", "landed", "parent"}
    assert (
        BlockProperties.__annotations__.keys()
        == {*BEHAVIOURS, "boxes", "triangles", "color"}
        == names_in(BlockType) - {"name"}
    )
    assert {f"effects.{name}" for name in names_in(Effects)} == {name for name in PLACES if name.startswith("effects.")}
    assert names_in(Input) == {*Keys._fields}
    reported = {REPORTED[name].name for name in names_in(WalkerStatus) - {"eye_height"}}
    assert {name for name, place in PLACES.items() if place.field.role == STATUS} <= reported


def test_the_annotations_of_string_options_list_their_choices():
    assert typing.get_args(PoseName) == POSES
    for cls in BlockType, BlockProperties:
        hints = typing.get_type_hints(cls)
        for name in (name for name, place in BEHAVIOURS.items() if place.field.choices):
            assert (None, *typing.get_args(typing.get_args(hints[name])[0])) == BEHAVIOURS[name].field.choices


def test_whatever_a_tick_writes_lies_in_a_column_that_a_step_copies():
    written = {place.path[0] for place in PLACES.values() if place.field.role in (STATE, STATUS)}
    assert written <= {name for name, _, _ in STEPPED}


FOR_EACH = {
    "yaw": ({}, [0, 90, -400.5]),
    "collider": ({}, [ITEM, None, CUBE]),
    "profile": ({}, [MINECRAFT, None, MINECRAFT.replace(width=1)]),
    "effects": ({"profile": MINECRAFT}, [Effects(speed=2), Effects(), Effects(elytra=True, frozen_ticks=9)]),
    "flying": ({"profile": MINECRAFT}, [True, False, True]),
    "velocity": ({}, [(1, 0, 0), ORIGIN, (0, 0, 2)]),
    **dict.fromkeys(["layer", "mask", "world_mask", "owner"], ({"projectile": True}, [1, 2, 2**31])),
    **dict.fromkeys(["trigger", "projectile", "dynamic", "solid", "frozen"], ({"collider": CUBE}, [True, False, True])),
    "kind": ({}, ["boat", None, "zombie"]),
    **dict.fromkeys(
        ["loose", "rails", "paddles", "grips_ice"], ({"collider": CUBE, "dynamic": True}, [True, False, True])
    ),
    **dict.fromkeys(["pointlike", "thrown", "pierceable"], ({"projectile": True}, [True, False, True])),
    **dict.fromkeys(["liquid_drag", "seat_height"], ({"projectile": True}, [0.5, None, 0])),
    "back_off": ({"projectile": True}, [0.5, 0, 1]),
    "pushable": ({"collider": CUBE, "solid": True, "dynamic": True}, [False, True, True]),
    **dict.fromkeys(
        ["gravity", "drag", "bounce", "friction", "buoyancy", "current"],
        ({"collider": ITEM, "dynamic": True}, [0.1, 0, 0.7]),
    ),
}


@pytest.mark.parametrize("name", Components.__annotations__)
def test_each_component_may_be_one_for_each_and_is_saved(name, tmp_path):
    others, values = FOR_EACH[name]
    entities = Entities(World())
    made = entities.create_many([ORIGIN] * 3, **others, **{name: values})
    changed = entities.create_many([ORIGIN] * 3, **others)
    entities.configure(changed, **{name: values})
    with pytest.raises(ValueError, match=name):
        entities.configure(changed, **{name: values[:2]})
    save_game(tmp_path / "a.vcw", entities.world, entities=entities)
    for each in entities, load_game(tmp_path / "a.vcw").entities:
        assert [getattr(each.get(id), name) for id in [*made, *changed]] == values * 2
    assert len(entities.world.solids) == sum(entities.get(id).solid for id in entities)


@pytest.mark.parametrize(
    ("components", "is_dynamic", "gravity"),
    [
        ({"collider": ITEM, "gravity": 0.1}, True, 0.1),
        ({"collider": ITEM, "gravity": -0.1, "bounce": 0.5}, True, -0.1),
        ({"collider": CUBE, "gravity": 0.1, "solid": True, "pushable": True}, True, 0.1),
        ({"collider": ITEM, "dynamic": True}, True, 0.04),
        ({"collider": ITEM, "dynamic": True, "gravity": 0}, True, 0),
        ({"collider": ITEM, "gravity": 0.1, "dynamic": False}, False, 0.1),
        ({"collider": ITEM, "gravity": 0.1, "projectile": True}, False, 0.1),
        ({"collider": ITEM, "gravity": 0}, False, 0),
        ({"gravity": 0.1}, False, 0.1),
    ],
)
def test_the_defaults_for_falling_hold_however_the_components_come(components, is_dynamic, gravity):
    entities = Entities(floor_world())
    at_once, later, one_by_one = entities.create(ORIGIN, **components), entities.create(ORIGIN), entities.create(ORIGIN)
    entities.configure(later, **components)
    for name, value in components.items():
        entities.configure(one_by_one, **{name: value})
    for entity in map(entities.get, [at_once, later, one_by_one]):
        assert (entity.dynamic, entity.gravity) == (is_dynamic, gravity)


def test_an_item_stays_dynamic_without_gravity_and_keeps_none_once_it_is_carried():
    entities = Entities(floor_world())
    given, default = (
        entities.create(ORIGIN, collider=ITEM, gravity=0.1),
        entities.create(ORIGIN, collider=ITEM, dynamic=True),
    )
    entities.configure(given, gravity=0)
    entities.configure(default, dynamic=False)
    assert (entities.get(given).dynamic, entities.get(default).gravity) == (True, 0)
    with pytest.raises(ValueError, match="needs a collider"):
        entities.configure(given, collider=None)
    space = Entities()
    assert not space.get(space.create(ORIGIN, collider=ITEM, gravity=0.1)).dynamic


@pytest.mark.parametrize(
    ("components", "cure"),
    [
        (
            {"profile": MINECRAFT, "bounce": 0.5},
            "bounce has no effect on a walker: leave it out, or use a dynamic entity",
        ),
        ({"profile": MINECRAFT, "gravity": 0.5}, r"profile.replace\(gravity="),
        ({"profile": MINECRAFT, "gravity": 0}, r"profile.replace\(gravity="),
        ({"profile": MINECRAFT, "drag": 0.5}, r"profile.replace\(horizontal_drag="),
        ({"profile": MINECRAFT, "owner": 1}, "owner has no effect"),
        ({"projectile": True, "buoyancy": 2}, "buoyancy has no effect on a projectile"),
        ({"collider": ITEM, "friction": 0.1}, "give it dynamic=True"),
        ({"collider": ITEM, "dynamic": [True, False], "bounce": 0.5}, "bounce has no effect"),
        ({"collider": ITEM, "world_mask": 1}, "a profile or dynamic=True or projectile=True"),
        ({"trigger": True}, "a trigger needs a collider"),
        ({"collider": vc.Sphere(ORIGIN, 0), "gravity": 0.1}, "dynamic=False"),
        ({"profile": MINECRAFT.at_rate(30)}, r"Entities\(world, rate=30\)"),
        ({"profile": [MINECRAFT, "pig"]}, "profile must be of type Profile"),
    ],
)
def test_what_would_have_no_effect_names_the_cure_and_changes_nothing(components, cure):
    entities = Entities(floor_world(), rate=60)
    ids = entities.create_many([ORIGIN] * 2)
    before = [entities.get(id) for id in ids], entities.revision
    for call in entities.create_many, lambda _, **given: entities.configure(ids, **given):
        with pytest.raises((ValueError, TypeError), match=cure):
            call([ORIGIN] * 2, **components)
    assert ([entities.get(id) for id in entities], entities.revision) == before


def test_what_is_read_from_an_entity_makes_its_like():
    entities = Entities(floor_world(), rate=60)
    for kind in CRATE, {"profile": MINECRAFT}, {"projectile": True, "gravity": 0.01}, {}:
        original = entities.get(entities.create(ORIGIN, **kind))
        names = Components.__annotations__.keys() - ({"gravity", "drag"} if original.profile else set())
        twin = entities.create(ORIGIN, **{name: getattr(original, name) for name in names})
        assert entities.get(twin) == dataclasses.replace(original, id=twin)


@pytest.mark.parametrize(
    ("call", "cure"),
    [
        (lambda: Entities().create(ORIGIN, collider=ITEM, dynamic=True, bounce=0.5), r"Entities\(world\)"),
        (lambda: Entities().raycast(ORIGIN, (1, 0, 0), 1, with_world=True), r"Entities\(world\)"),
        (lambda: Entities(World()).sweep(ITEM, (1, 0, 0), world_mask=1), "with_world=True"),
        (lambda: Entities(rate=5), "rate must be from 10"),
    ],
)
def test_idle_arguments_name_the_cure(call, cure):
    with pytest.raises(ValueError, match=cure):
        call()


def test_a_dynamic_entity_passes_through_its_owner():
    entities = Entities(floor_world())
    turret = entities.create(ORIGIN, collider=CUBE, solid=True)
    ids = entities.create_many([(0, 2, 0)] * 2, collider=ITEM, dynamic=True, owner=[turret, None])
    run_steps(entities, 1)
    assert entities.get_positions(ids)[:, 1].tolist() == [0, 1]


def test_an_entity_that_changes_its_kind_starts_afresh():
    entities = Entities(floor_world())
    mob, _ = entities.create_many([ORIGIN, (9, 0, 9)], profile=MINECRAFT, effects=Effects(speed=1))
    entities.set_inputs(mob, forward=1, sprint=True)
    run_steps(entities, 0.5)
    entities.configure(mob, profile=None, collider=ITEM, gravity=0.04)
    for _ in range(2):
        entities.step()
        assert (entities.get_status(mob).on_ground, entities.get_status(mob).sprinting) == (True, False)
    entities.configure(mob, profile=MINECRAFT)
    assert (entities.get(mob).dynamic, entities.get(mob).input, entities.get(mob).effects) == (
        False,
        Input(),
        Effects(),
    )


def test_inputs_may_be_whole_for_all_or_for_each():
    entities = Entities(floor_world())
    ids = entities.create_many([ORIGIN] * 2, profile=MINECRAFT)
    keys = [Input(forward=1, jump=True), Input(left=-1, pitch=9)]
    entities.set_inputs(ids, keys)
    assert [entities.get(id).input for id in ids] == keys
    entities.set_inputs(ids, Input(sneak=True), yaw=[1, 2])
    for wrong in keys[:1], [keys[0], None], "forward":
        with pytest.raises((TypeError, ValueError), match="input"):
            entities.set_inputs(ids, wrong)
    assert [entities.get(id).input for id in ids] == [Input(sneak=True, yaw=1), Input(sneak=True, yaw=2)]


def test_the_revision_grows_with_every_change_and_with_no_reading():
    entities = Entities(floor_world())
    saved, walker = entities.snapshot(), entities.create(ORIGIN, profile=MINECRAFT)
    for change in (
        entities.step,
        entities.character(walker).tick,
        lambda: entities.set_inputs(walker, forward=1),
        lambda: entities.teleport(walker, (1, 1, 1)),
        lambda: entities.configure(walker, layer=2),
        lambda: entities.restore(saved),
    ):
        before = entities.revision
        (
            entities.get(walker),
            entities.collisions(),
            entities.poll_events(),
            entities.nearest(ORIGIN, 1),
            entities.snapshot(),
        )
        assert entities.revision == before
        change()
        assert entities.revision > before


@pytest.mark.parametrize("owner", [False, "", 0.0])
def test_only_none_stands_for_no_owner_in_a_list(owner):
    with pytest.raises(TypeError, match="owner"):
        Entities().create_many([(0, 0, 0)], projectile=True, owner=[owner])
