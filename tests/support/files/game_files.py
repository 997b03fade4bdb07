"""Taking a saved game apart as docs/vcw.md says, and comparing games."""

import gzip
import json
import struct

import numpy as np

from tests.support.files.file_builders import vcw_parts
from tests.support.scenes import DATA

VERSION_2 = DATA / "version-2.vcw"
VERSION_3 = DATA / "version-3.vcw"
VERSION_5 = DATA / "version-5.vcw"


class GameFile:
    """`index` and `tables` may be changed. `to_bytes` lists the tables anew, and gives a good checksum."""

    def __init__(self, data):
        self.header = data[:12]
        self.index, rest = vcw_parts(data)
        grids = [self.index, *self.index.get("ships", [])]
        at = sum(16 * grid["chunks"] + 8192 * grid["arrays"] for grid in grids) + 72 * sum(self.index["meshes"])
        self.world = rest[:at]
        self.tables = {}
        for table in self.index["tables"]:
            fields = self.tables[table["name"]] = {}
            for field in table["fields"]:
                values = np.frombuffer(rest, field["type"], table["rows"] * field["width"], at)
                fields[field["name"]] = values.reshape(-1, field["width"]).copy()
                at += values.nbytes
        assert at == len(rest)

    def to_bytes(self, change_listing=lambda listing: listing):
        listing = [
            {
                "name": table,
                "rows": len(next(iter(fields.values()), ())),
                "fields": [{"name": name, "type": a.dtype.name, "width": a.shape[1]} for name, a in fields.items()],
            }
            for table, fields in self.tables.items()
        ]
        text = json.dumps(self.index | {"tables": change_listing(listing)}).encode()
        arrays = b"".join(array.tobytes() for fields in self.tables.values() for array in fields.values())
        return self.header + gzip.compress(struct.pack("<I", len(text)) + text + self.world + arrays, 1)


def everything(entities):
    """All that a user can see of entities and their world's solids."""
    each = [entities.get(id) for id in entities]
    views = [entities.character(entity.id) for entity in each if entity.profile]
    return (
        each,
        entities.get_positions(entities.ids).tobytes(),
        entities.get_positions(entities.ids, share=0.3).tobytes(),
        {name: values.tobytes() for name, values in vars(entities.get_status(entities.ids)).items()},
        entities.get_velocities(entities.ids).tobytes(),
        entities.get_bounds(entities.ids)[1].tobytes(),
        [(view.state, view.eye, view.smooth_position) for view in views],
        [(solid.id, solid.entity, solid.position, solid.bounds) for solid in entities.world.solids],
    )
