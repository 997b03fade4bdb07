"""Writers of small files in other programs' formats. They use plain loops and share no code with the readers."""

import gzip
import io
import json
import struct
import zipfile
import zlib

import numpy as np
import xxhash

from voxelcollide.world import load

FLOOR = np.array([[(0, 0, 0), (0, 0, 8), (6, 0, 8)], [(0, 0, 0), (6, 0, 8), (6, 0.5, 0)]], float)


def loader(folder):
    """A function that writes bytes to a file in `folder` and loads it."""

    def load_bytes(data, name="level", **options):
        (folder / name).write_bytes(data)
        return load(folder / name, **options)

    return load_bytes


def blocks_of(world):
    return {cell: world.get_block(cell) for cell in map(tuple, world.occupied_cells().tolist())}


def snapshot(world):
    """Everything that a user can see of a world."""
    solids = [
        (s.id, s.position, s.color, s.bounds.min, s.bounds.max, s.mesh is not None and s.mesh.triangles.tobytes())
        for s in world.solids
    ]
    return blocks_of(world), [world.block_type(name) for name in world.block_counts()], solids, world.spawn


class Tag:
    """An NBT tag from its id and its payload, for those that Python has no type for."""

    def __init__(self, kind, payload):
        self.kind, self.payload = kind, payload


def short(value):
    return Tag(2, struct.pack(">H", value & 0xFFFF))


def byte(value):
    return Tag(1, struct.pack("b", value))


def longs(values):
    return Tag(12, struct.pack(">i", len(values)) + np.array(values, ">u8").tobytes())


def tag_of(value):
    if isinstance(value, Tag):
        return value
    if isinstance(value, int):
        return Tag(3, struct.pack(">i", value))
    if isinstance(value, bytes):
        return Tag(7, struct.pack(">i", len(value)) + value)
    if isinstance(value, str):
        return Tag(8, struct.pack(">H", len(value.encode())) + value.encode())
    if isinstance(value, dict):
        tags = {name: tag_of(child) for name, child in value.items()}
        return Tag(10, b"".join(bytes([t.kind]) + tag_of(n).payload + t.payload for n, t in tags.items()) + b"\0")
    tags = [tag_of(item) for item in value]
    return Tag(9, struct.pack(">bi", tags[0].kind if tags else 0, len(tags)) + b"".join(t.payload for t in tags))


def nbt(root, *, packed=True):
    data = b"\x0a\0\0" + tag_of(root).payload
    return gzip.compress(data, 6, mtime=0) if packed else data


def in_file_order(ids):
    """From an array indexed [x, y, z]."""
    return np.transpose(ids, (1, 2, 0)).ravel().tolist()


def sizes(ids):
    return dict(zip(("Width", "Height", "Length"), map(short, np.shape(ids)), strict=True))


def varints(values):
    out = bytearray()
    for value in values:
        while value >= 128:
            out.append(value & 127 | 128)
            value >>= 7
        out.append(value)
    return bytes(out)


def state(text):
    name, _, rest = text.partition("[")
    name = name if ":" in name else f"minecraft:{name}"
    return {"Name": name} | ({"Properties": dict(p.split("=") for p in rest[:-1].split(","))} if rest else {})


def sponge(ids, palette, version=2):
    """`palette` is a list of names, or a dict from name to index."""
    numbers = palette if isinstance(palette, dict) else {name: index for index, name in enumerate(palette)}
    head, data = {"Version": version, **sizes(ids)}, varints(in_file_order(ids))
    if version < 3:
        return head | {"Palette": numbers, "BlockData": data}
    return {"Schematic": head | {"Blocks": {"Palette": numbers, "Data": data}}}


def row_of(*names):
    """A Sponge schematic of these blocks along X."""
    return nbt(sponge(np.arange(len(names)).reshape(-1, 1, 1), names))


def straddling_longs(ids, bits):
    values, words = in_file_order(ids), []
    for start in range(0, len(values), 64):
        group = values[start : start + 64]
        stream = sum(value << bits * place for place, value in enumerate(group))
        words += [stream >> 64 * word & (1 << 64) - 1 for word in range(-(-len(group) * bits // 64))]
    return longs(words)


def litematic_region(ids, palette, position=(0, 0, 0), signs=(1, 1, 1)):
    return {
        "Position": dict(zip("xyz", position, strict=True)),
        "Size": {axis: side * sign for axis, side, sign in zip("xyz", np.shape(ids), signs, strict=True)},
        "BlockStatePalette": [state(name) for name in palette],
        "BlockStates": straddling_longs(ids, max(2, (len(palette) - 1).bit_length())),
    }


def litematic(*regions):
    return {"Version": 6, "Regions": {f"part {number}": region for number, region in enumerate(regions)}}


def structure(cells, palette, size=(4, 4, 4)):
    blocks = [{"pos": list(cell), "state": index} for cell, index in cells.items()]
    return {"size": list(size), "palette": [state(name) for name in palette], "blocks": blocks}


def legacy(cells, **more):
    """From a dict of cell -> (id, data)."""
    both = np.zeros((*(np.max(list(cells), axis=0) + 1), 2), int)
    for cell, pair in cells.items():
        both[cell] = pair
    arrays = {"Blocks": bytes(in_file_order(both[..., 0] & 255)), "Data": bytes(in_file_order(both[..., 1]))}
    return {"Materials": "Alpha", **sizes(both[..., 0]), **arrays, **more}


def section(y, palette, ids=None):
    states = {"palette": [state(name) for name in palette]}
    if ids is not None:
        bits, values = max(4, (len(palette) - 1).bit_length()), in_file_order(ids)
        groups = [values[start : start + 64 // bits] for start in range(0, 4096, 64 // bits)]
        states["data"] = longs([sum(value << bits * place for place, value in enumerate(group)) for group in groups])
    return {"Y": byte(y), "block_states": states}


def column(x, z, *sections, status="minecraft:full"):
    return {"DataVersion": 3955, "xPos": x, "zPos": z, "Status": status, "sections": list(sections)}


def old_section(y, palette, ids, version):
    """As 1.13 to 1.17 wrote it."""
    states = section(y, palette, ids)["block_states"]
    data = states["data"] if version >= 2529 else straddling_longs(ids, max(4, (len(palette) - 1).bit_length()))
    return {"Y": byte(y), "Palette": states["palette"], "BlockStates": data}


def legacy_section(y, cells):
    """As 1.2 to 1.12 wrote it, from a dict of cell -> (id, data)."""
    blocks, data, add = bytearray(4096), bytearray(2048), bytearray(2048)
    for (x, height, z), (block, value) in cells.items():
        at = x + 16 * z + 256 * height
        blocks[at] = block & 255
        data[at // 2] |= value << at % 2 * 4
        add[at // 2] |= block >> 8 << at % 2 * 4
    return {"Y": byte(y), "Blocks": bytes(blocks), "Data": bytes(data)} | ({"Add": bytes(add)} if any(add) else {})


def old_column(x, z, *sections, version=None, status=None):
    """As games before 1.18 wrote it."""
    level = {"xPos": x, "zPos": z, "Sections": list(sections)} | ({"Status": status} if status else {})
    return {"Level": level} | ({"DataVersion": version} if version else {})


def region(*columns, method=2, pack=zlib.compress, slots=None):
    """A column is a tree, or the bytes to store. Each goes in the slot of its position, unless `slots` are given."""
    table, body = bytearray(8192), bytearray()
    levels = (root.get("Level", root) for root in columns)
    for root, (x, z) in zip(columns, slots or [(level["xPos"], level["zPos"]) for level in levels], strict=True):
        payload = root if isinstance(root, bytes) else pack(nbt(root, packed=False))
        stored = struct.pack(">IB", len(payload) + 1, method) + payload
        stored += bytes(-len(stored) % 4096)
        entry = (2 + len(body) // 4096) << 8 | min(len(stored) // 4096, 255)
        struct.pack_into(">I", table, 4 * (x % 32 + z % 32 * 32), entry)
        body += stored
    return bytes(table + body)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def vox_chunk(kind, *fields):
    def packed(field):
        if isinstance(field, dict):
            texts = [text.encode() for pair in field.items() for text in pair]
            return packed(len(field)) + b"".join(packed(len(text)) + text for text in texts)
        return field if isinstance(field, bytes) else struct.pack("<i", field)

    content = b"".join(map(packed, fields))
    return kind + struct.pack("<ii", len(content), 0) + content


def vox_model(size, voxels):
    return vox_chunk(b"SIZE", *size) + vox_chunk(b"XYZI", len(voxels), np.array(voxels, np.uint8).tobytes())


def vox_transform(node, child, *, layer=-1, hidden=False, **frame):
    return vox_chunk(b"nTRN", node, {"_hidden": "1"} if hidden else {}, child, -1, layer, 1, frame)


def vox_group(node, *children):
    return vox_chunk(b"nGRP", node, {}, len(children), *children)


def vox_shape(node, *models):
    return vox_chunk(b"nSHP", node, {}, len(models), *[part for model in models for part in (model, {})])


def vox(*chunks):
    return b"VOX " + struct.pack("<i", 200) + b"MAIN" + struct.pack("<ii", 0, sum(map(len, chunks))) + b"".join(chunks)


def obj(triangles):
    lines = ["v {} {} {}".format(*vertex) for vertex in np.reshape(triangles, (-1, 3)).tolist()]
    lines += [f"f {first} {first + 1} {first + 2}" for first in range(1, len(lines), 3)]
    return "\n".join([*lines, ""]).encode()


def binary_stl(triangles, header=b""):
    facets = [struct.pack("<12fH", 0, 0, 0, *np.ravel(triangle), 0) for triangle in triangles]
    return header.ljust(80) + struct.pack("<I", len(facets)) + b"".join(facets)


def text_stl(triangles, name="level"):
    loops = ["".join("vertex {} {} {}\n".format(*vertex) for vertex in t) for t in np.asarray(triangles).tolist()]
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid {name}\n{facets}endsolid {name}\n".encode()


def gltf(vertices, indices, mode=4):
    """The document and its buffer."""
    points, corners = np.array(vertices, "<f4").reshape(-1, 3), np.array(indices, "<u4").ravel()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": mode}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(points)},
            {"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": len(corners)},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": points.nbytes},
            {"buffer": 0, "byteOffset": points.nbytes, "byteLength": corners.nbytes},
        ],
        "buffers": [{"byteLength": points.nbytes + corners.nbytes}],
    }
    return document, points.tobytes() + corners.tobytes()


def glb(document, binary):
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I", len(text)) + b"JSON" + text + struct.pack("<I", len(binary)) + b"BIN\0" + binary
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


def lz4_stream(data):
    """Runs of one byte become matches that overlap their own output."""

    def long_form(length):
        return b"" if length < 15 else b"\xff" * ((length - 15) // 255) + bytes([(length - 15) % 255])

    block, start, at = b"", 0, 0
    while at < len(data) - 12:
        run = len(data[at:-5]) - len(data[at:-5].lstrip(data[at : at + 1]))
        if run > 4:
            literals, match = data[start : at + 1], run - 5
            block += bytes([min(len(literals), 15) << 4 | min(match, 15)]) + long_form(len(literals))
            block, start = block + literals + b"\1\0" + long_form(match), at + run
        at += run
    block += bytes([min(len(data) - start, 15) << 4]) + long_form(len(data) - start) + data[start:]
    head = struct.Struct("<8sBIII").pack
    checksum = xxhash.xxh32_intdigest(data, 0x9747B28C) & 0x0FFFFFFF
    return head(b"LZ4Block", 0x26, len(block), len(data), checksum) + block + head(b"LZ4Block", 0x16, 0, 0, 0)


def vcw_parts(data):
    """The index and the arrays after it, read as docs/vcw.md says."""
    content = gzip.decompress(data[12:])
    (size,) = struct.unpack_from("<I", content)
    return json.loads(content[4 : 4 + size]), content[4 + size :]
