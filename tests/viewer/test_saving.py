"""Saving a game from the viewer, and rescuing it when that fails."""

import threading

import pytest

from tests.support.viewer.playing import start, tap, wait
from voxelcollide import AABB, Sphere
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import MINECRAFT, Entities, Input, load, load_game, save_game

CRATE = AABB((0, 0, 0), (1, 1, 1))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def slot(tmp_path):
    """A saved game with a walker, a solid crate and data."""
    world = start().world
    entities = Entities(world)
    entities.create((2, 0, 2), profile=MINECRAFT)
    entities.create((5, 0, 5), collider=CRATE, solid=True)
    save_game(tmp_path / "slot.vcw", world, entities=entities, data={"gold": 99})
    return tmp_path / "slot.vcw"


def summary(path):
    """The block that the tests build, where the entities are, and the data."""
    game = load_game(path)
    return game.world.get_block((0, 5, 0)), game.entities.get_positions(game.entities.ids).tolist(), game.data


def build_and_close(world, entities, **options):
    play = Play(world, entities, Options(**options))
    for block in "glass", "bricks":
        world.set_block((0, 5, 0), block)
    wait(play, 1)
    play.save_on_closing()


def files_in(folder):
    return sorted(file.name for file in folder.iterdir())


def test_a_world_too_large_to_save_does_not_end_the_game(monkeypatch):
    monkeypatch.setattr("voxelcollide.world._formats.vcw.layout.MAX_LISTED_CHUNKS", 1)
    play = start()
    tap(play, "enter")
    assert play.notice == "Not saved: the world is too large to save: it has 6 chunks, and the limit is 1"


def test_saving_takes_a_new_file_and_keeps_to_it(tmp_path):
    (tmp_path / "castle-edited.vcw").write_text("earlier work")
    saver = start(title="castle-edited").saver
    assert saver.save() == saver.save() == tmp_path / "castle-edited-2.vcw"
    assert (tmp_path / "castle-edited.vcw").read_text() == "earlier work"
    assert start(title="half-edited-barn").saver.save().name == "half-edited-barn-edited.vcw"


def test_a_failed_save_is_reported_and_edits_are_rescued(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    play = start(pitch=90, save_path=tmp_path / "removed" / "a.vcw")
    tap(play, "mouse_left", "enter")
    assert play.notice.startswith("Not saved")
    assert play.saver.has_edits
    assert load(play.saver.save_with_fallback()).get_block((0, -1, 0)) == "air"


def test_edits_are_rescued_if_another_file_has_taken_their_place(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    play = start(pitch=90, save_path=tmp_path / "a.vcw")
    tap(play, "mouse_left")
    (tmp_path / "a.vcw").write_text("notes")
    assert load(play.saver.save_with_fallback()).get_block((0, -1, 0)) == "air"
    assert (tmp_path / "a.vcw").read_text() == "notes"


def in_a_thread(change, *arguments):
    thread = threading.Thread(target=change, args=arguments)
    thread.start()
    thread.join()


CHANGES = {
    "block": (
        lambda play: in_a_thread(play.world.set_block, (0, 5, 0), "bricks"),
        lambda game: game.world.get_block((0, 5, 0)) == "bricks",
    ),
    "solid": (lambda play: play.world.add_box(CRATE, (4, 0, 4)), lambda game: len(game.world.solids) == 1),
    "spawn": (lambda play: setattr(play.world, "spawn", (1, 0, 2)), lambda game: game.world.spawn == (1, 0, 2)),
    "new entity": (lambda play: play.entities.create((0, 9, 0)), lambda game: len(game.entities) == 2),
    "last entity": (lambda play: play.entities.destroy(1), lambda game: len(game.entities) == 0),
    "component": (lambda play: play.entities.configure(1, layer=4), lambda game: game.entities.get(1).layer == 4),
    "data": (lambda play: play.options.data.update(gold=1), lambda game: game.data == {"gold": 1}),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_with_a_path_closing_saves_any_change_and_only_a_change(tmp_path, capsys, kind):
    change, is_in = CHANGES[kind]
    entities = Entities(start().world)
    entities.create((3, 0, 3), collider=CRATE)
    play = Play(entities.world, entities, Options(save_path=tmp_path / "a.vcw", data={"gold": 0}))
    wait(play, 2)
    play.save_on_closing()
    assert files_in(tmp_path) == []
    play.saver.save()
    change(play)
    play.save_on_closing()
    play.save_on_closing()
    assert is_in(load_game(tmp_path / "a.vcw"))
    assert capsys.readouterr().err.splitlines() == [f"voxelcollide: your edits are saved in {tmp_path / 'a.vcw'}"]
    assert files_in(tmp_path) == ["a.vcw"]


def test_without_a_path_only_the_players_edits_make_a_file(tmp_path):
    play = start(pitch=90, as_entity=True)
    play.world.set_block((0, 5, 0), "bricks")
    play.save_on_closing()
    assert files_in(tmp_path) == []
    tap(play, "mouse_left")
    play.save_on_closing()
    assert summary("world-edited.vcw") == ("bricks", [[0.5, 0, 0.5]], None)


def test_thrown_balls_are_not_saved(tmp_path):
    play = start(as_entity=True, save_path=tmp_path / "a.vcw")
    for save in lambda: tap(play, "enter"), play.save_on_closing:
        tap(play, "q")
        assert len(play.entities) == 2
        save()
        assert list(load_game("a.vcw").entities) == [1]


@pytest.mark.parametrize("open_world", [load, lambda path: load_game(path).world, lambda _: start().world])
def test_a_game_at_the_path_keeps_its_entities_and_data(slot, open_world):
    world = open_world(slot)
    solids = world.solids
    for _ in range(2):
        build_and_close(world, None, save_path=slot)
        assert summary(slot) == ("bricks", [[2, 0, 2], [5, 0, 5]], {"gold": 99})
    game = load_game(slot)
    assert [solid.entity for solid in game.world.solids] == [2]
    assert (world.solids, files_in(slot.parent)) == (solids, ["slot.vcw"])


@pytest.mark.parametrize("has_data", [False, True])
def test_a_loaded_game_is_saved_as_it_has_become(slot, has_data):
    game = load_game(slot)
    play = Play(game.world, game.entities, Options(save_path=slot, data=game.data if has_data else None))
    game.entities.destroy(1)
    game.entities.set_positions(2, (6, 0, 6))
    game.data["gold"] = 5
    play.save_on_closing()
    assert summary(slot) == ("air", [[6, 0, 6]], {"gold": 5 if has_data else 99})
    assert files_in(slot.parent) == ["slot.vcw"]


@pytest.mark.parametrize("other", ["entities", "no entities", "data", "blocks", "version"])
def test_another_game_at_the_path_is_kept_beside_it(slot, capsys, other):
    world = load(slot)
    entities = Entities(world) if "entities" in other else None
    if other == "blocks":
        world.set_block((3, -1, 3), "air")
    if other == "entities":
        entities.create_many([(7, 0, 7), (8, 0, 8)], collider=CRATE)
    if other == "version":
        slot.write_bytes(slot.read_bytes()[:8] + bytes([99, 0, 0, 0]))
    old = slot.read_bytes()
    build_and_close(world, entities, save_path=slot, data="mine" if other == "data" else None)
    expected = {
        "entities": ([[7, 0, 7], [8, 0, 8]], {"gold": 99}),
        "no entities": ([], {"gold": 99}),
        "blocks": ([[2, 0, 2], [5, 0, 5]], {"gold": 99}),
        "data": ([[2, 0, 2], [5, 0, 5]], "mine"),
        "version": ([], None),
    }
    assert summary(slot) == ("bricks", *expected[other])
    assert slot.with_name("slot-replaced.vcw").read_bytes() == old
    assert "slot-replaced.vcw" in capsys.readouterr().err


def test_a_program_that_starts_anew_does_not_erase_what_was_played_before(tmp_path):
    for x in range(2):
        entities = Entities(start().world)
        entities.create((x, 0, 0), profile=MINECRAFT)
        build_and_close(entities.world, entities, save_path=tmp_path / "a.vcw")
    assert [summary(name)[1] for name in files_in(tmp_path)] == [[[0, 0, 0]], [[1, 0, 0]]]


def test_a_game_that_also_saves_by_itself_keeps_to_one_file(slot):
    game = load_game(slot)
    play = Play(game.world, game.entities, Options(save_path=slot, data=game.data))
    for x in 6, 7:
        save_game(slot, game.world, entities=game.entities, data=game.data)
        game.entities.set_positions(2, (x, 0, 6))
    play.save_on_closing()
    assert (summary(slot)[1], files_in(slot.parent)) == ([[2, 0, 2], [7, 0, 6]], ["slot.vcw"])


def test_entities_without_a_world_are_saved(tmp_path):
    entities = Entities()
    entities.create((1, 2, 3))
    build_and_close(start().world, entities, save_path=tmp_path / "a.vcw")
    assert summary("a.vcw") == ("bricks", [[1, 2, 3]], None)


def test_what_no_file_can_hold_is_named_and_the_rest_is_saved(slot, capsys):
    class Bubble(Sphere):
        pass

    game, whole = load_game(slot), slot.read_bytes()
    play = Play(game.world, game.entities, Options(save_path=slot, data=game.data))
    game.entities.create((0, 9, 0), collider=Bubble((0, 0, 0), 1))
    game.data["seen"] = {1, 2}
    game.world.set_block((0, 5, 0), "bricks")
    play.save_on_closing()
    assert summary(slot) == ("bricks", [[2, 0, 2], [5, 0, 5]], {"gold": 99})
    data_line, _, entities_line, _ = capsys.readouterr().err.splitlines()
    assert "data['seen']" in data_line
    assert "entities are not saved" in entities_line
    play.saver.save()
    assert files_in(slot.parent) == ["slot-replaced.vcw", "slot.vcw"]
    assert (slot.parent / "slot-replaced.vcw").read_bytes() == whole


def test_data_that_no_file_can_hold_does_not_spoil_the_last_whole_save(slot):
    game, whole = load_game(slot), slot.read_bytes()
    play = Play(game.world, game.entities, Options(save_path=slot, data=game.data))
    game.data["mobs"] = {game.entities.create((0, 9, 0))}
    play.save_on_closing()
    assert (slot.parent / "slot-replaced.vcw").read_bytes() == whole


@pytest.mark.parametrize(("options", "yaw"), [({}, 120), ({"yaw": 0}, 0)])
def test_a_loaded_player_faces_as_it_did(tmp_path, options, yaw):
    entities = Entities(start().world)
    hero = entities.create((0, 0, 0), kind="player")
    entities.character(hero).tick(Input(yaw=120))
    save_game(tmp_path / "a.vcw", entities.world, entities=entities)
    game = load_game(tmp_path / "a.vcw")
    wait(Play(game.world, game.entities, Options(player=hero, **options)), 2)
    assert game.entities.get_yaws(hero) == yaw
