"""The games among the examples: played by their bots, through the viewer's controls, and in a real window."""

import ast
import re
import runpy
import signal

import numpy as np
import pytest

from tests.support.viewer.playing import tap, wait
from tests.support.viewer.rig import ROOT, Desktop, Viewer
from voxelcollide import Vec3, viewer
from voxelcollide.viewer._play.bindings import bind
from voxelcollide.viewer._play.options import Options
from voxelcollide.viewer._play.play import Play
from voxelcollide.world import Character, Input, load_game, look_angles, look_direction, toggle_block

pytestmark = pytest.mark.slow

SIEGE, SURVIVAL = ROOT / "examples" / "siege.py", ROOT / "examples" / "survival.py"
AIRSHIP = ROOT / "examples" / "airship.py"
DOOR = 0, 0, 3
AHEAD = Vec3(0, 0, 1)


@pytest.fixture
def new_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return runpy.run_path(str(SURVIVAL))["Survival"]


def step(game, ticks=1, *, keys=None, pressed=(), aim=AHEAD):
    for _ in range(ticks):
        game.player.tick(keys or Input())
        is_alive = game.tick(pressed, aim, game.entities.step())
    return is_alive


def test_the_zombies_of_the_siege_go_round_a_wall():
    siege = runpy.run_path(str(SIEGE))
    world, entities = siege["world"], siege["entities"]
    world.fill((-9, 40, -9), (9, 40, 9), "stone")
    world.fill((-5, 41, 2), (5, 43, 2), "stone")
    for x in -5, 5:  # a pocket, which holds whatever heads straight for the player
        world.fill((x, 41, 2), (x, 43, 5), "stone")
    player = Character(world, (0.5, 41, 0.5))
    zombie = entities.create((0.5, 41, 3.5), profile=siege["ZOMBIE"])
    siege["zombies"].add(zombie)
    widest = 0
    for tick in range(2, 400):
        widest = max(widest, abs(entities.get(zombie).position.x - 0.5))
        if not siege["rules"](tick, player, entities.step()):
            break
    assert zombie in entities.overlapping(player.aabb)
    assert widest > 5.7


def test_the_siege_shoots_at_the_crosshair_in_third_person():
    siege = runpy.run_path(str(SIEGE))
    siege["world"].fill((-9, 40, -9), (9, 40, 9), "stone")
    play, hits = Play(siege["world"], siege["entities"], Options(position=Vec3(0, 41, 0), pitch=60)), []
    game = viewer.Game(play)
    play.on_tick = lambda: (hits.extend(impact.hit.point for impact in game.impacts), siege["on_tick"](game))
    tap(play, "f5", "e")
    wait(play, 5)
    assert hits == [pytest.approx(game.target.point, abs=0.05)]


@pytest.mark.parametrize(("example", "lines"), [(SURVIVAL, 185), (AIRSHIP, 120)], ids=["survival", "airship"])
def test_a_game_is_short_and_uses_only_the_public_api(example, lines):
    text = example.read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(text)))
    names = [getattr(node, field, None) for node in nodes for field in ("attr", "module", "name")]
    assert len(text.splitlines()) < lines
    assert [name for name in filter(None, names) if "._" in f".{name}" and not name.endswith("__")] == []


def test_the_bot_survives_and_a_resumed_game_goes_on_as_the_first(new_game):
    game = new_game()
    assert all(game.bot_tick() for _ in range(305))
    game.save()
    resumed = new_game()
    for each in game, resumed:
        assert all(each.bot_tick() for _ in range(300))
    assert (resumed.state, resumed.things, resumed.player.position) == (game.state, game.things, game.player.position)
    assert min(game.state["kills"], game.state["meals"]) >= 3


def test_a_zombie_can_be_hit_from_straight_above(new_game):
    game = new_game()
    game.spawn("zombie", (0.5, 0, -1.5))
    game.player.teleport((0.5, 2, -1.5))
    game.tick({"mouse_left"}, Vec3(0, -1, 0), [])
    assert [game.things[zombie]["health"] for zombie in game.all("zombie")] == [6]


def test_zombies_come_in_only_by_the_open_door_and_knock_the_player_about(new_game):
    game = new_game()
    game.player.teleport((0.5, 0, 7.5))
    game.spawn("zombie", (0.5, 0, 9.4))  # behind the back wall, and within reach but for it
    step(game, 100)
    assert game.state["health"] == 20
    toggle_block(game.world, DOOR)
    places = [game.player.position for _ in range(400) if game.state["health"] > 0 and step(game)]
    assert game.state["health"] <= 0
    assert max(place.y for place in places) > 0.5


@pytest.mark.parametrize(("key", "health"), [("mouse_left", 6), ("e", 5)])
def test_a_hit_hurts_a_zombie_and_knocks_it_back(new_game, key, health):
    game = new_game()
    game.spawn("zombie", (0.5, 0, -4))
    (zombie,) = game.all("zombie")
    step(game, 3)
    step(game, pressed={key}, aim=-AHEAD)
    step(game, 5)
    assert (game.things[zombie]["health"], game.all("arrow")) == (health, [])
    assert game.entities.get(zombie).position.z < -4.9


def test_a_grenade_digs_a_crater_and_throws_the_player(new_game):
    game = new_game()
    step(game, pressed={"g"}, aim=look_direction(180, 85))
    step(game, 39)
    assert (game.state["health"], game.world.get_block((0, -1, -2))) == (20, "grass_block")
    step(game, 4)
    assert (game.state["health"], game.world.get_block((0, -1, -2)), game.all("grenade")) == (10, "air", [])
    assert game.player.position.z > 0


def test_the_crate_is_pushed_and_the_hills_never_end(new_game):
    game = new_game()
    (crate,) = game.all("crate")
    game.player.teleport((2, 0, 0.5))
    step(game, 40, keys=Input(forward=1, yaw=-90))
    assert game.entities.get(crate).position.x > 4.5
    step(game, 500, keys=Input(forward=1, yaw=180, sprint=True, jump=True))
    assert game.player.position.z < -80  # beyond the first columns
    assert game.player.position.y > -7


def places_aboard(airship):
    return np.array([airship.ship.to_local(at) for at in airship.entities.get_positions(airship.entities.ids)])


def test_the_airship_stops_at_the_hill_with_all_aboard(capsys):
    airship = runpy.run_path(str(AIRSHIP), run_name="__main__")["airship"]
    world, ship = airship.world, airship.ship
    assert "5 of 5 are still aboard" in capsys.readouterr().out
    assert ship.blocks.block_counts()["glowstone"] == 1
    assert (ship.position.z > 30, ship.position.y, airship.heading) == (True, 14, 26)
    for _ in range(20):
        airship.entities.step()
    hero, pig, *cargo = places_aboard(airship)
    assert hero == pytest.approx((0.5, 0, -1.5), abs=0.1)
    assert (abs(pig[0] - 0.5) < 3, pig[1], abs(pig[2]) < 6) == (True, pytest.approx(0, abs=1e-5), True)
    assert cargo == pytest.approx(np.array([(2, 0, 4), (2, 0.9, 4), (2, 0, 2.5)]), abs=0.3)

    ids, palette = ship.blocks.get_blocks((-6, -3, -11), (6, 13, 11))
    cubes = np.argwhere(np.array([ship.blocks.block_type(name).is_full_cube for name in palette])[ids]) - (6, 3, 11)
    corners = (cubes[:, None] + np.argwhere(np.ones((2, 2, 2))) * 0.98 + 0.01).reshape(-1, 3)

    def is_in_the_hill(ahead):
        points = (corners + (0, 0, ahead)) @ ship.rotation.T + ship.position
        return world.get_block_many(np.floor(points).astype(int))[0].any()

    assert (is_in_the_hill(0), is_in_the_hill(1)) == (False, True)


def test_the_airship_is_steered_and_built_on_through_the_viewer(monkeypatch):
    airship, plays = runpy.run_path(str(AIRSHIP))["Airship"](), []

    def run(world, entities, on_tick, *, player, bindings, autosave):
        plays.append(Play(world, entities, Options(player=player, bindings=bind(bindings), pitch=35)))
        plays[0].on_tick = lambda: on_tick(viewer.Game(plays[0]))

    monkeypatch.setattr(viewer, "run", run)
    airship.play()
    (play,), ship = plays, airship.ship
    play.controls.captured = True
    tap(play, "e")
    play.controls.press("right")
    wait(play, 26)
    play.controls.release("right")
    wait(play, 30)
    tap(play, "mouse_right")
    assert (ship.blocks.get_block((0, 0, 0)), play.controls.yaw) == ("stone_bricks", pytest.approx(26))
    assert any(wait(play, 1) or "Aground" in play.notice for _ in range(200))
    stop = ship.position
    wait(play, 20)
    assert ship.position == stop
    play.controls.press("up")
    wait(play, 300)
    play.controls.release("up")
    tap(play, "e")
    wait(play, 200)
    assert ship.position.z > 80  # over the hill
    assert np.abs(places_aboard(airship)).max() < 6
    play.player.teleport((0, 5, 0))
    tap(play, "r")
    wait(play, 10)
    assert play.player.ground_solid is ship


@pytest.fixture
def launch(tmp_path):
    desktop, started = Desktop(tmp_path), []

    def launch(example=SURVIVAL):
        started.append(Viewer(desktop, tmp_path, "-m", "tests.support.viewer.rig", example, "--play"))
        started[-1].focus()
        return started[-1]

    yield launch
    for window in started:
        window.close()
    desktop.close()


def test_the_airship_in_a_window_gathers_speed_and_runs_aground(launch):
    """The game is watched through the middle of its speed gauge."""

    def is_fast():
        return (window.desktop.pixels()[-11:-6, 50] == (0xE0, 0x48, 0x3C)).all()

    window = launch(AIRSHIP)
    window.send("click 1 key e")
    window.wait(is_fast, "the ship to gather speed")
    window.wait(lambda: not is_fast(), "the ship to stop")
    window.process.terminate()
    assert window.finish() == 128 + signal.SIGTERM


def test_survival_in_a_window_under_real_events(launch, tmp_path):
    """The game is watched through its own saves."""
    path = tmp_path / "survival.vcw"

    def saved_once(condition, what):
        def check():
            path.unlink(missing_ok=True)
            window.send("key Return")
            window.wait(path.exists, "a save")
            game = load_game(path)
            return condition(game, game.entities.character(game.data["hero"])) and game

        return window.wait(check, what)

    def kinds(game):
        return {thing["kind"] for _, thing in game.data["things"]}

    def has_health_bar():
        return (window.desktop.pixels()[-11:-6, 6:104] == (0xE0, 0x48, 0x3C)).all()

    window = launch()
    window.wait(has_health_bar, "a full health bar")
    window.send("click 1 keydown w")
    saved_once(lambda _, player: player.position.z > 2.69, "the door")
    window.send("click 1 click 3")
    game = saved_once(lambda _, player: player.position.z > 7.69, "the back wall")
    assert game.world.get_block(DOOR) == "spruce_door[facing=south,open=true]"  # the attack broke nothing
    assert "cobblestone" not in game.world.block_counts()
    window.send("keyup w key b")
    saved_once(lambda game, _: game.world.get_block((0, 1, 8)) == "air", "a hole in the wall")
    window.send("key space sleep 0.1 key space key g")
    game = saved_once(lambda game, _: "grenade" in kinds(game), "the grenade")
    assert not game.entities.character(game.data["hero"]).flying
    window.send("key x")
    assert window.finish() == 0
    before = load_game(path)

    window = launch()
    game = saved_once(lambda game, _: "grenade" not in kinds(game), "the blast")
    assert game.data["ticks"] > before.data["ticks"]
    assert game.world.block_counts()["grass_block"] < before.world.block_counts()["grass_block"]
    assert game.world.get_block((0, 1, 8)) == "air"
    path.unlink()
    window.process.terminate()
    assert (window.finish(), path.exists()) == (128 + signal.SIGTERM, True)


def test_the_first_game_goes_on_in_the_viewer(tmp_path, monkeypatch):
    def run(world, entities, on_tick, **options):
        play = Play(world, entities, Options(player=options["player"]))
        game, start = viewer.Game(play), page["player"].position
        play.on_tick = lambda: on_tick(game)
        assert game.player.position == start != world.spawn
        wait(play, 200)
        zombie = entities.get(entities.nearest(game.player.position, 9, exclude=options["player"]))
        game.yaw, game.pitch = look_angles(zombie.position + (0, 1.5, 0) - game.player.eye)
        tap(play, "e")
        wait(play, 3)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(viewer, "run", run)
    text, page = (ROOT / "docs" / "first-game.md").read_text(encoding="utf-8"), {}
    exec("\n".join(re.findall(r"```py(?:thon)?\n(.*?)```", text, re.DOTALL)), page)
    assert len(page["zombies"]) == 3
