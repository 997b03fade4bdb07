"""Write world/data/legacy-blocks.json.gz from the npm package minecraft-data.

    npm pack minecraft-data@3.119.0 && tar xzf minecraft-data-3.119.0.tgz
    python scripts/make_legacy_table.py package

The table holds `states`: numeric id -> the 1.13 state of each of its 16 data values, and `ids`: 1.12 name -> id.
"""

import argparse
import gzip
import json
from pathlib import Path

TABLE = Path(__file__).parent.parent / "world" / "data" / "legacy-blocks.json.gz"


def make_table(folder):
    listed = {}
    for key, state in json.loads((folder / "common" / "legacy.json").read_text())["blocks"].items():
        block, data = map(int, key.split(":"))
        listed.setdefault(block, {})[data] = state.removeprefix("minecraft:")
    # The game ignores the bits of a data value that a block does not use.
    states = {
        block: [known.get(data) or known.get(data & 7) or known[min(known)] for data in range(16)]
        for block, known in listed.items()
    }
    ids = {block["name"]: block["id"] for block in json.loads((folder / "1.12" / "blocks.json").read_text())}
    return {"states": states, "ids": ids}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("package", type=Path, help="the unpacked npm package")
    table = make_table(parser.parse_args().package / "minecraft-data" / "data" / "pc")
    TABLE.write_bytes(gzip.compress(json.dumps(table, separators=(",", ":")).encode(), mtime=0))
    print(f"{TABLE}: {len(table['states'])} ids, {TABLE.stat().st_size} bytes")
