"""Write world/data/minecraft-blocks.json.gz from the npm package minecraft-data.

    npm pack minecraft-data@3.119.0 && tar xzf minecraft-data-3.119.0.tgz
    python scripts/make_block_table.py package

The table holds `shapes`, each a list of boxes, and `blocks`: name -> [properties, default state, shape of each state].
States count through the property values with the last property changing fastest. One shape stands for all states.

A state's name leaves out the properties that have their default, so a new default would rename states. The defaults
therefore stay those of DEFAULTS_VERSION, for each block that it has.
"""

import argparse
import gzip
import itertools
import json
from pathlib import Path

VERSION = "26.1"
DEFAULTS_VERSION = "1.21.11"
TABLE = Path(__file__).parent.parent / "world" / "data" / "minecraft-blocks.json.gz"


def properties_of(block):
    return {state["name"]: state.get("values", ["true", "false"]) for state in block["states"]}


def states_of(block):
    return list(itertools.product(*properties_of(block).values()))


def make_table(versions):
    folder = versions / VERSION
    older = {block["name"]: block for block in json.loads((versions / DEFAULTS_VERSION / "blocks.json").read_text())}
    collisions = json.loads((folder / "blockCollisionShapes.json").read_text())
    numbers, blocks = {}, {}
    for block in json.loads((folder / "blocks.json").read_text()):
        listed = collisions["blocks"][block["name"]]
        shapes = [collisions["shapes"][str(shape)] for shape in (listed if isinstance(listed, list) else [listed])]
        own = [numbers.setdefault(json.dumps(shape), len(numbers)) for shape in shapes]
        first = older.get(block["name"], block)
        default = states_of(block).index(states_of(first)[first["defaultState"] - first["minStateId"]])
        blocks[block["name"]] = [properties_of(block), default, own[:1] if len(set(own)) == 1 else own]
    return {"version": VERSION, "shapes": [json.loads(shape) for shape in numbers], "blocks": blocks}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("package", type=Path, help="the unpacked npm package")
    table = make_table(parser.parse_args().package / "minecraft-data" / "data" / "pc")
    TABLE.write_bytes(gzip.compress(json.dumps(table, separators=(",", ":")).encode(), mtime=0))
    print(f"{TABLE}: {len(table['blocks'])} blocks, {len(table['shapes'])} shapes, {TABLE.stat().st_size} bytes")
