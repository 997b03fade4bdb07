"""Keys, the mouse, bindings, and the overlay that explains them."""

import itertools

import numpy as np
import pytest

from tests.support.viewer.playing import start, tap, wait
from voxelcollide import Vec3
from voxelcollide.viewer._play.bindings import bind, help_lines
from voxelcollide.viewer._play.composer import FrameComposer
from voxelcollide.viewer._play.controls import Controls
from voxelcollide.viewer._play.inspector import inspect
from voxelcollide.viewer._render import font
from voxelcollide.viewer._render.blocks.textures import FIRST_GLYPH
from voxelcollide.viewer._render.hud import WHITE, Bar, Caption, Overlay, PanelRow, dot_size, parts_of
from voxelcollide.world import Effects, Input

DEFAULTS = bind({})
ABLE = Effects(double_tap_sprint=True, may_fly=True, elytra=True)


def test_a_tap_between_two_ticks_counts_once():
    play, jumps = start(), []
    play.controller = lambda keys: jumps.append(keys.jump)
    tap(play, "space")
    wait(play, 2)
    assert jumps == [True, False]


def tap_twice(play, key, gap):
    """The key stays down after its second press, which is `gap` ticks after the first."""
    tap(play, key)
    wait(play, gap)
    play.controls.press(key)
    wait(play, 3)


@pytest.mark.parametrize(("gap", "is_double"), [(0, True), (1, True), (6, True), (7, False)])
@pytest.mark.parametrize(("jump", "forward"), [("space", "w"), ("j", "i")])
def test_double_taps_of_jump_and_forward_fly_and_sprint_at_any_frame_rate(gap, is_double, jump, forward):
    flier, runner = (start(bindings={"jump": jump, "forward": forward}) for _ in range(2))
    for play, key in (flier, jump), (runner, forward):
        wait(play, 2)
        tap_twice(play, key, gap)
    assert (flier.player.flying, runner.player.sprinting) == (is_double, is_double)


@pytest.mark.parametrize("how", ["bindings", "entity", "set by the game"])
def test_a_game_keeps_its_own_effects_and_gets_no_double_taps(how):
    play = start(bindings={"fly": None, "sprint": None} if how == "bindings" else {}, as_entity=how == "entity")
    effects = Effects(speed=1) if how == "set by the game" else Effects()
    if how == "set by the game":
        play.player.effects = effects
    tap(play, "r")
    tap_twice(play, "space", 2)
    tap_twice(play, "w", 2)
    assert (play.player.flying, play.player.sprinting, play.player.effects) == (False, False, effects)


@pytest.mark.parametrize("by_key", [True, False])
def test_flight_can_start_on_the_ground_and_ends_on_landing(by_key):
    play = start()
    wait(play, 3)
    if by_key:
        tap(play, "f")
    else:
        play.player.flying = True
    wait(play, 5)
    assert play.player.flying
    play.controls.press("shift")
    wait(play, 2)
    assert not play.player.flying


@pytest.mark.parametrize("mode", ["swimming", "gliding"])
def test_the_pitch_steers_a_swim_and_a_glide_as_it_does_a_plain_character(mode):
    play = start(position=Vec3(0, 30, 0), pitch=35)
    play.player.effects = Effects(elytra=True)
    if mode == "swimming":
        play.world.fill((-3, 0, -3), (3, 35, 20), "water")
    reference = play.player.copy()
    for key in "w", "ctrl", "space":
        play.controls.press(key)
    for _ in range(20):
        wait(play, 1)
        reference.tick(Input(forward=1, sprint=True, jump=True, pitch=35))
    assert (getattr(play.player, mode), play.player.position) == (True, reference.position)


def test_capturing_drops_the_click_and_the_first_jump_of_the_pointer():
    controls = Controls(DEFAULTS)
    controls.press("mouse_left")
    controls.move_mouse(500, 0)
    assert (controls.frame(0.01), controls.yaw) == ([], 0)
    controls.move_mouse(100, -5000)
    assert (controls.yaw, controls.pitch) == (15, 90)


def test_a_held_button_repeats_and_a_touchpad_adds_up():
    controls = Controls(DEFAULTS)
    controls.captured = True
    controls.press("mouse_left")
    actions = []
    for _ in range(9):
        controls.scroll(-0.25)
        actions += controls.frame(0.125)
    assert (actions.count("break"), actions.count("next_slot")) == (5, 2)


def after_using(key, bindings, folder):
    """Everything that a key can change. With None for the key, nothing is touched."""
    play = start(bindings=bindings, pitch=39, save_path=folder / "a.vcw")
    play.slot, play.shows_help = 4, False
    play.player.teleport((1.5, 0, 0.5))
    wait(play, 2)
    play.notify("")
    play.controller = lambda keys: seen.append(keys)
    seen = []
    if key == "mouse":
        play.controls.move_mouse(10, 0)
    elif key in ("wheel_up", "wheel_down"):
        play.controls.scroll(1 if key == "wheel_up" else -1)
    elif key:
        play.controls.press(key)
    wait(play, 1)
    flags = (
        play.shows_help,
        play.shows_hud,
        play.shows_debug,
        play.shows_paths,
        play.is_third_person,
        play.player.flying,
    )
    looks = play.controls.pitch, play.controls.captured, play.notice, play.slot, play.hotbar
    return seen, flags, looks, play.player.position, play.world.block_counts(), len(play.entities)


@pytest.mark.parametrize("action", DEFAULTS)
def test_every_action_can_be_rebound_and_switched_off(action, tmp_path):
    key = DEFAULTS[action][0]
    untouched, usual = after_using(None, {}, tmp_path), after_using(key, {}, tmp_path)
    assert usual != untouched
    assert after_using(key, {action: None}, tmp_path) == untouched
    if action != "look":
        assert after_using(key, {action: "g"}, tmp_path) == untouched
        assert after_using("g", {action: ["k", "g"]}, tmp_path) == usual


def test_a_key_leaves_its_default_action_but_may_be_given_to_two():
    bindings = bind({"throw": "f", "pick": "f", "respawn": "w"})
    assert [action for action, keys in bindings.items() if "f" in keys] == ["pick", "throw"]
    assert (bindings["fly"], bindings["forward"]) == ((), ())


def test_the_help_shows_what_is_bound():
    def keys_by_text(changes):
        play = start(bindings=changes)
        return {text: keys for keys, text in help_lines(play.options.bindings, play.player.effects)}

    usual = keys_by_text({})
    assert (usual["fly"], "glide" in usual) == ("F, Space twice", False)
    assert ("Space in the air", "glide") in help_lines(DEFAULTS, ABLE)
    assert [usual[text] for text in ("walk", "look", "sprint", "choose block", "release mouse")] == [
        *("W A S D", "Mouse, arrows", "Ctrl, W twice", "1-9, wheel", "Esc")
    ]
    changed = keys_by_text({"forward": ["i", "k"], "throw": "mouse_left", "fly": None, "look": None})
    differences = {text: changed.get(text) for text in usual if changed.get(text) != usual[text]}
    assert differences == {
        "walk": "I/K A S D",
        "look": "arrows",
        "sprint": "Ctrl, I twice, K twice",
        "fly": None,
        "break": None,
        "throw": "Left click",
    }
    for action in DEFAULTS:
        assert help_lines(bind({action: None}), ABLE) != help_lines(DEFAULTS, ABLE)


def test_notices_name_the_keys_that_are_bound():
    play = start(bindings={"help": "f2", "jump": "j", "sneak": None})
    wait(play, 1)
    assert play.notice == "F2 shows the controls"
    tap(play, "f")
    assert play.notice == "Flying: J rises"


def test_without_a_key_for_flight_the_player_never_starts_flying():
    assert [start(position=Vec3(99, 0, 0), bindings=b).player.flying for b in ({}, {"fly": None})] == [True, False]


def rectangles(overlay):
    return [np.array([part["position"].min(axis=0), part["position"].max(axis=0)]) for part in parts_of(overlay)]


def letters(overlay):
    layers = np.concatenate(parts_of(overlay))["texel"][::6, 2].astype(int) - FIRST_GLYPH + font.FIRST
    return sorted(chr(code) for code in layers if font.FIRST < code <= font.LAST)


@pytest.mark.parametrize("size", [(480, 300), (959, 599), (960, 600), (1280, 720), (480, 900)])
@pytest.mark.parametrize("x", [0.5, -33_000_000.5])
def test_all_overlays_fit_side_by_side_with_nothing_cut_off(size, x):
    play = start(position=Vec3(x, 0, x), flying=True, bindings={"sprint": ["mouse_middle", "backspace"]})
    overlay = Overlay(
        *size,
        dot=dot_size(*size),
        hotbar=tuple(map(play.world.block_type, play.hotbar)),
        slot=0,
        notice="Flying: Space rises, Shift sinks",
        prompt="Click to play",
        left_panel=inspect(play, 1.2345, "1234 seen, 12345 to mesh").rows,
        right_panel=tuple(PanelRow(*line) for line in help_lines(play.options.bindings, ABLE)),
    )
    boxes = rectangles(overlay)
    assert len(boxes) == 6
    assert all((box >= 0).all() and (box * overlay.dot <= size).all() for box in boxes)
    assert not any((a[0] < b[1]).all() and (b[0] < a[1]).all() for a, b in itertools.combinations(boxes, 2))
    texts = [
        overlay.notice,
        overlay.prompt,
        *(row.label + row.text for row in overlay.left_panel + overlay.right_panel),
    ]
    assert letters(overlay) == sorted("".join(texts).replace(" ", ""))


@pytest.mark.parametrize("size", [(480, 300), (1280, 720)])
def test_the_help_and_the_prompt_make_way_for_a_games_text_and_bars(size):
    widgets = Caption("Score\n12", 1, 0.04, WHITE), Bar(0.5, 1, 0, WHITE), Caption("a\n" * 6, 0.4, 0.55, WHITE)
    help_panel = tuple(PanelRow(*line) for line in help_lines(DEFAULTS, ABLE))
    overlay = Overlay(*size, dot_size(*size), (), 0, prompt="Click to play", right_panel=help_panel, widgets=widgets)
    boxes = rectangles(overlay)[1:]
    assert all((box * overlay.dot <= size).all() for box in boxes)
    assert not any((a[0] < b[1]).all() and (b[0] < a[1]).all() for a, b in itertools.combinations(boxes, 2))


def test_with_no_room_the_help_lies_behind_a_games_text():
    overlay = Overlay(480, 300, 1, (), 0, right_panel=(PanelRow("key", "does"),) * 20)
    widgets = (Caption("Score", 1, 0.5, WHITE),)
    *_, panel, text = rectangles(overlay._replace(widgets=widgets))
    assert np.array_equal(panel, rectangles(overlay)[-1])
    assert text.mean(axis=0)[1] == pytest.approx(150, abs=1)


@pytest.mark.parametrize("bindings", [{"place": None}, {"throw": "mouse_right"}])
def test_with_no_key_to_place_there_is_no_hotbar(bindings):
    def reaches_the_bottom(play):
        return FrameComposer(play).compose((640, 360), 0.01, budget=0).hud["position"][:, 1].max() > 350

    play = start(bindings=bindings | {"slot_3": "3"})
    assert (reaches_the_bottom(start()), reaches_the_bottom(play)) == (True, False)
    tap(play, "3", "2")
    assert play.slot == 2
    assert "pick block" not in dict(play.help_lines()).values()


@pytest.mark.parametrize(("x", "y"), [(0, 0), (0.5, 0.5), (1, 1), (1, 0)])
@pytest.mark.parametrize("content", [0.3, "one\n\ntwo", "a long line " * 30, "\n"])
def test_a_games_text_and_bars_stay_inside_the_window(x, y, content):
    widget = (Caption if isinstance(content, str) else Bar)(content, x, y, WHITE)
    low, high = rectangles(Overlay(480, 300, 1, (), 0, widgets=(widget,)))[-1]
    assert low + (high - low) * (x, y) == pytest.approx((4 + 472 * x, 4 + 292 * y), abs=0.5)
    assert (low >= 4).all()
    assert (high <= (476, 296)).all()
