"""Fill in the manual's tables of fields from their declarations. `make reference` runs it."""

import inspect
import re
from pathlib import Path

from scripts.make_reference import PUBLIC, markdown, own_doc
from scripts.public_api import is_settable
from voxelcollide._support.fields import description
from voxelcollide.kernels.character.controls import KEY_STRENGTH
from voxelcollide.kernels.entities.fields import ANY_SORT, DYNAMIC, KINEMATIC, PROJECTILE, WALKER
from voxelcollide.kernels.runtime import size_of
from voxelcollide.kernels.scene.blocks import ORDINARY_SLIPPERINESS
from voxelcollide.world._blocks.block_type import BEHAVIOURS, DEFAULTS
from voxelcollide.world._character.effects import EFFECT_PLACES
from voxelcollide.world._entities.components import COMPONENTS, OTHER_COMPONENTS
from voxelcollide.world._entities.defaults import RULE_DEFAULTS
from voxelcollide.world._entities.kinds import KINDS
from voxelcollide.world._formats.vcw.fields import saved_places, type_of
from voxelcollide.world._formats.vcw.game_layout import ENTITY_FIELDS, TABLES

DOCS = Path(__file__).parent.parent / "docs"
PAGES = [page for page in sorted(DOCS.glob("*.md")) if "`make reference` fills in" in page.read_text("utf-8")]
SORTS = {WALKER: "walker", DYNAMIC: "dynamic", PROJECTILE: "projectile", KINEMATIC: "kinematic"}


def shown(value):
    if isinstance(value, tuple):
        return f"({', '.join(map(shown, value))})"
    return "`ALL_LAYERS`" if value == 2**32 - 1 else f"{value:.4g}" if isinstance(value, float) else str(value)


def components():
    yield "component", "default", "for", "meaning"
    for name, meaning in OTHER_COMPONENTS.items():
        default = {"velocity": "0", "flying": "False"}.get(name, "None")
        yield f"`{name}`", default, "walker" if name in ("effects", "flying") else "any", meaning
    for name, place in COMPONENTS.items():
        declared = place.field
        default = "None" if name == "owner" or declared.is_optional else shown(place.hint(declared.default))
        default += "".join(f"; {SORTS[sort]}, {value}" for sort, value in declared.defaults_by_sort.items())
        sorts = [text for sort, text in SORTS.items() if sort & declared.applies]
        yield (
            f"`{name}`",
            default,
            "any" if declared.applies in (0, ANY_SORT) else ", ".join(sorts),
            description(declared),
        )


def mobs():
    yield "mob", "width, height", "step", "blocks a second"
    for name, kind in KINDS.items():
        if (mob := kind.get("profile")) and mob.mob and "seat_height" not in kind:
            top_speed = 20 * mob.speed * KEY_STRENGTH / (1 - ORDINARY_SLIPPERINESS * mob.horizontal_drag)
            yield f"`{name}`", f"{mob.width}, {mob.height}", f"{mob.step_height:g}", f"{top_speed:.2f}"


def rules():
    names = "drag", "liquid_drag", "friction", "buoyancy"
    yield "rule", *(f"`{name}`" for name in names)
    for rule, place in COMPONENTS.items():
        if own := RULE_DEFAULTS.get(place.mask):
            yield f"`{rule}`", *(f"{own.get(name, COMPONENTS[name].field.default):.5g}" for name in names)


def behaviours():
    yield "property", "default", "meaning"
    for name, place in BEHAVIOURS.items():
        yield f"`{name}`", shown(DEFAULTS[name]), description(place.field)


def effects():
    yield "field", "effect"
    for name, place in EFFECT_PLACES.items():
        yield f"`{name}`", place.field.meaning


def fields(owner, *names):
    """Some members of a public class, each with the first paragraph of its docstring."""
    yield f"`{owner}`", "meaning"
    for name in names:
        member = getattr(PUBLIC[owner], name)
        meaning = " ".join(inspect.getdoc(member).split("\n\n")[0].split())
        yield f"`{name}`" + " (settable)" * is_settable(member), meaning


def arguments(owner):
    """The options of a public class, from its signature and its docstring."""
    parameters = inspect.signature(PUBLIC[owner]).parameters
    yield "option", "default", "meaning"
    for name, meaning in re.findall(r"\| `(\w+)` \| (.*) \|", "\n".join(markdown(own_doc(owner)))):
        yield f"`{name}`", shown(parameters[name].default), meaning


def saved_row(name, place):
    width, default = size_of(place.hint) // 8, place.field.default
    meaning = place.field.meaning + "".join(f" {number} is {each}." for number, each in enumerate(place.field.choices))
    return (
        f"`{name}`",
        f"{width} " * (width > 1) + type_of(place),
        "required" if default is None else shown(default),
        meaning,
    )


def saved_entities():
    yield "field", "type", "default", "meaning"
    yield from map(saved_row, ENTITY_FIELDS, ENTITY_FIELDS.values())


def saved_tables():
    yield "table", "field", "type", "default", "meaning"
    for record in dict.fromkeys(TABLES.values()):
        tables = ", ".join(f"`{name}`" for name, each in TABLES.items() if each is record)
        for number, field in enumerate(saved_places(record, "").items()):
            yield tables * (number == 0), *saved_row(*field)


def filled(page):
    """A marker in the page names the function above that gives its table, and its arguments."""

    def table(match):
        head, *rows = globals()[match[2]](*match[3].split())
        lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)]
        return "\n\n".join([match[1], "\n".join(lines), match[4]])

    return re.sub(
        r"(<!-- `make reference` fills in: (\w+)([\w ]*) -->).*?(<!-- end -->)",
        table,
        page.read_text("utf-8"),
        flags=re.S,
    )


if __name__ == "__main__":
    for each in PAGES:
        each.write_text(filled(each), encoding="utf-8", newline="\n")
