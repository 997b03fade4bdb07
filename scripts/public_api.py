"""What programs can rely on, read from the packages: for the pinned list, and for the manual's reference."""

import dataclasses
import inspect
import re

import voxelcollide
import voxelcollide.viewer
import voxelcollide.world
from voxelcollide.world import BlockProperties, Components
from voxelcollide.world._character.character import _Settable

PACKAGES = [voxelcollide, voxelcollide.world, voxelcollide.viewer]
# Results that only the library makes: their fields are public, and their constructors are not.
MADE_BY_US = re.compile(
    r".*(Hits?|State|Status|Contacts?|Events)|Moves?|BlockMesh|Solid|Entity|Impact|(Saved)?Game|Hud|Path|FlowField"
    r"|Penetration|Closest.*|ConvexShape|Components|BlockProperties"
)
PROTOCOLS = {"__len__", "__iter__", "__getitem__", "__contains__"}


def exports(package):
    return {name: getattr(package, name) for name in package.__all__}


def field_names(cls):
    names = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    return [name for name in getattr(cls, "_fields", names) if not name.startswith("_")]


def member_names(cls):
    builtin = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    names = {*dir(cls), *field_names(cls)} - {*dir(builtin)}
    return sorted(name for name in names if not name.startswith("_") or name in PROTOCOLS)


def is_method(member):
    return inspect.isroutine(member) and callable(member)


def is_settable(member):
    return bool(getattr(member, "fset", None)) or isinstance(member, _Settable)


def signature(function, keyword_default=""):
    """Without annotations, and with the components of an entity and the properties of a block spelled out."""
    parameters = inspect.signature(function).parameters.values()
    text = str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters]))
    for keywords in Components, BlockProperties:
        for parameter in parameters:
            if parameter.annotation == f"Unpack[{keywords.__name__}]":
                names = ", ".join(name + keyword_default for name in keywords.__annotations__)
                text = text.replace(f"**{parameter.name}", "*, " * ("*, " not in text) + names)
    return text
