"""Which keys do what, and the help that says so."""

from __future__ import annotations

import string
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from voxelcollide._support import checks
from voxelcollide.world import Effects

Bindings: TypeAlias = Mapping[str, tuple[str, ...]]  # every action, with its keys

MOUSE = "mouse"  # its motion
WHEEL = ("wheel_up", "wheel_down")
SLOTS = tuple(f"slot_{number}" for number in range(1, 10))

KEYS = frozenset(
    [
        *string.ascii_lowercase,
        *string.digits,
        *(f"f{number}" for number in range(1, 13)),
        *("space", "shift", "ctrl", "alt", "enter", "tab", "escape", "backspace", "left", "right", "up", "down"),
        *("mouse_left", "mouse_middle", "mouse_right"),
    ]
)
_OF_THE_HOTBAR = ("pick", *SLOTS, "previous_slot", "next_slot")
_DEFAULTS = {
    "forward": "w",
    "left": "a",
    "back": "s",
    "right": "d",
    "look": MOUSE,
    "look_up": "up",
    "look_left": "left",
    "look_down": "down",
    "look_right": "right",
    "jump": "space",
    "sprint": "ctrl",
    "sneak": "shift",
    "fly": "f",
    "break": "mouse_left",
    "place": "mouse_right",
    "pick": "mouse_middle",
    **{slot: slot[-1] for slot in SLOTS},
    "previous_slot": "wheel_up",
    "next_slot": "wheel_down",
    "throw": "q",
    "respawn": "r",
    "save": "enter",
    "debug": "f3",
    "paths": "f4",
    "third_person": "f5",
    "hud": "f1",
    "help": "h",
    "release_mouse": "escape",
}

# A line of the help: what it says, and its actions in groups whose keys are written together.
_HELP: dict[str, list[tuple[str, ...]]] = {
    "walk": [("forward", "left", "back", "right")],
    "look": [("look",), ("look_up", "look_left", "look_down", "look_right")],
    "jump, swim": [("jump",)],
    "sprint": [("sprint",)],
    "sneak": [("sneak",)],
    "fly": [("fly",)],
    "glide": [],
    "break": [("break",)],
    "place, ride": [("place",)],
    "pick block": [("pick",)],
    "choose block": [SLOTS, ("previous_slot", "next_slot")],
    "throw": [("throw",)],
    "respawn": [("respawn",)],
    "save": [("save",)],
    "collision debug": [("debug",)],
    "path debug": [("paths",)],
    "third person": [("third_person",)],
    "hide overlay": [("hud",)],
    "this help": [("help",)],
    "release mouse": [("release_mouse",)],
}
_LABELS = {"escape": "Esc", **{f"mouse_{side}": f"{side.title()} click" for side in ("left", "middle", "right")}}
_SHORT_FORMS = {"Up Left Down Right": "arrows", "Wheel up Wheel down": "wheel"}
_SHORT_FORMS |= {" ".join("123456789"[:last]): f"1-{last}" for last in range(3, 10)}


def bind(changes: Mapping[str, str | Iterable[str] | None]) -> Bindings:
    """The defaults with some actions changed. A key that is given to an action is taken from its default one.

    With no key to place a block, the keys that choose one are off by default.
    """
    if not isinstance(changes, Mapping):
        raise TypeError(f"bindings must be a dict from actions to keys, not {changes!r}")
    chosen = {action: _checked(action, keys) for action, keys in changes.items()}
    taken = {key for keys in chosen.values() for key in keys}
    defaults: Bindings = {action: () if key in taken else (key,) for action, key in _DEFAULTS.items()}
    unused = () if chosen.get("place", defaults["place"]) else _OF_THE_HOTBAR
    return {**defaults, **dict.fromkeys(unused, ()), **chosen}


def help_lines(bindings: Bindings, effects: Effects) -> list[tuple[str, str]]:
    """The keys and the meaning of everything that is bound, and of what the player's effects add."""
    lines = {text: [label(bindings, *group) for group in groups] for text, groups in _HELP.items()}
    for text, is_able, action, how in (
        ("sprint", effects.double_tap_sprint, "forward", "twice"),
        ("fly", effects.may_fly, "jump", "twice"),
        ("glide", effects.elytra, "jump", "in the air"),
    ):
        lines[text] += [f"{_label_of(key)} {how}" for key in bindings[action] if is_able]
    return [(", ".join(filter(None, keys)), text) for text, keys in lines.items() if any(keys)]


def label(bindings: Bindings, *actions: str) -> str:
    """The keys of one action or a group, as a player reads them. It is empty if they are switched off."""
    within, between = (", ", "") if len(actions) == 1 else ("/", " ")
    text = between.join(within.join(map(_label_of, bindings[action])) for action in actions if bindings[action])
    return _SHORT_FORMS.get(text, text)


def _label_of(key: str) -> str:
    return _LABELS.get(key, key.replace("_", " ").capitalize())


def _checked(action: str, keys: str | Iterable[str] | None) -> tuple[str, ...]:
    if action not in _DEFAULTS:
        raise ValueError(f"bindings has the unknown action {action!r}; the actions are {', '.join(_DEFAULTS)}")
    name = f"bindings[{action!r}]"
    listed = () if keys is None else (keys,) if isinstance(keys, str) else checks.listed(keys, name)
    for key in listed:
        checks.instance(key, str, f"each key of {name}")
        if action == "look":
            if key != MOUSE:
                raise ValueError(f'{name} must be "mouse" or None, not {key!r}; keys go to "look_left" and the like')
        elif key not in WHEEL and key not in KEYS:
            named = ", ".join([*sorted(k for k in KEYS if len(k) > 1 and not k[-1].isdigit()), *WHEEL])
            raise ValueError(f"{name} has the unknown key {key!r}; the keys are a to z, 0 to 9, f1 to f12, {named}")
    return tuple(dict.fromkeys(listed))
