"""Loading files, against libraries that only parse them and build no world. The note has the peak memory.

Our own format, .vcw, has no peer, so its times are budgets.
"""

import gc
import gzip
import io
import tempfile
import tracemalloc
import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Budget, Row, median_times
from tests.support.files import file_builders as build
from tests.support.scenes import SAMPLES
from voxelcollide.world import load

# The largest sample is a region with 499,827 blocks, in 16 finished chunks.
SAMPLE_COLUMNS = 16
SECTIONS = 8
PALETTE = ["air", "stone", "deepslate", "dirt", "gravel", "tuff", "granite", "coal_ore", "water", "oak_slab"]
SHARES = [0.04, 0.5, 0.3, 0.04, 0.03, 0.03, 0.03, 0.01, 0.01, 0.01]
PYNBT = "PyNBT"


def rows():
    found = []
    if SAMPLES.is_dir():
        found.append(_row("load the sample region", SAMPLES / "mca/1.21.1/r.0.0.mca", _parse_region, PYNBT))
        found.append(_row("load the sample island", SAMPLES / "litematic/island.litematic", _parse_nbt, PYNBT))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        for times in 1, 10:
            path.write_bytes(_region(times * SAMPLE_COLUMNS))
            found.append(_row(f"load a generated region, {times}x the largest sample", path, _parse_region, PYNBT))
        world = load(path)
        path.unlink()
        (seconds,) = median_times(lambda: world.save(path), rounds=2)
        peak, _ = _memory(lambda: world.save(path))
        found.append(
            Budget(
                "save the larger generated region as .vcw",
                seconds,
                note=f"peak {peak / 1e6:.1f} MB, file {_megabytes(path)}",
            )
        )
        found.append(_row("load that .vcw", path))
        for times in 1, 10:
            ids = _cells((64, 128, 64 * times))
            path.write_bytes(build.nbt(build.litematic(build.litematic_region(ids, PALETTE))))
            found.append(_row(f"load a generated litematic, {times}x the largest sample", path, _parse_nbt, PYNBT))
        for name, make, peer in (
            ("region of 1.12", partial(_old_region, make_section=_numeric_section), _parse_region),
            ("region of 1.15", partial(_old_region, make_section=_straddling_section, version=2230), _parse_region),
            ("zipped save", _zipped_save, _parse_zip),
            ("structure", _structure, _parse_nbt),
        ):
            for times in 1, 10:
                path.write_bytes(make(times))
                found.append(_row(f"load a generated {name}, {times}x", path, peer, PYNBT))
        path.write_bytes(_terrain_obj(162))
        found.append(_row("load a generated OBJ, 10x the largest sample mesh", path, _parse_obj, "trimesh"))
    return found


def _row(name, path, peer=None, peer_name=""):
    functions = [lambda: load(path)] + ([lambda: peer(path)] if peer else [])
    times = median_times(*functions, rounds=3)
    world, (peak, kept) = load(path), _memory(functions[0])
    note = f"file {_megabytes(path)}, peak {peak / 1e6:.1f} MB, "
    if world.chunks():
        cells = 4096 * len(world.chunks())
        note += f"{sum(world.block_counts().values()):,} blocks, {kept / cells:.2f} bytes kept a cell"
    else:
        note += f"{len(world.triangles()):,} triangles"
    return Row(name, *times, peer_name, note=note) if peer else Budget(name, *times, note=note)


def _memory(function):
    """The most that the function allocates at once, and what its result keeps, in bytes."""
    tracemalloc.start()
    try:
        _result = function()
        gc.collect()
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return peak, kept


def _megabytes(path):
    return f"{path.stat().st_size / 1e6:.2f} MB"


def _cells(shape, seed=0):
    return np.random.default_rng(seed).choice(len(PALETTE), shape, p=SHARES)


def _region(count):
    """Every section is mixed, and differs from every other."""

    def sections(number):
        return [build.section(y, PALETTE, _cells((16, 16, 16), number * SECTIONS + y)) for y in range(SECTIONS)]

    return build.region(*(build.column(n % 16, n // 16, *sections(n)) for n in range(count)))


def _old_region(times, make_section, **tags):
    """Four chunks for each time, whose sections are all alike."""
    sections = [make_section() | {"Y": build.byte(y)} for y in range(SECTIONS)]
    return build.region(*(build.old_column(n % 8, n // 8, *sections, **tags) for n in range(4 * times)))


def _numeric_section():
    """It has fences, which is the slow case: their shapes depend on neighbours."""
    ids = np.array([0, 1, 4, 3, 13, 24, 14, 16, 9, 85])[_cells((16, 16, 16))]
    return build.legacy_section(0, {cell: (int(block), 0) for cell, block in np.ndenumerate(ids)})


def _straddling_section():
    palette = PALETTE + [f"note_block[note={note}]" for note in range(10)]
    return build.old_section(0, palette, _cells((16, 16, 16)), 2230)


def _zipped_save(times):
    data = _region(4)
    return build.zipped({f"save/region/r.{x}.0.mca": data for x in range(times)})


def _structure(times):
    ids = _cells((16 * times, 32, 16))
    return build.nbt(build.structure({cell: int(index) for cell, index in np.ndenumerate(ids)}, PALETTE, ids.shape))


def _terrain_obj(side):
    lines = [f"v {x} {np.sin(x / 5) + np.cos(z / 7):.5f} {z}" for x in range(side + 1) for z in range(side + 1)]
    for first in (x * (side + 1) + z + 1 for x in range(side) for z in range(side)):
        lines += [f"f {first} {first + 1} {first + side + 2}", f"f {first} {first + side + 2} {first + side + 1}"]
    return "\n".join(lines).encode()


def _parse_nbt(path):
    from pynbt import NBTFile

    NBTFile(io.BytesIO(gzip.decompress(path.read_bytes())))


def _parse_zip(path):
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            _parse_region(zipfile.Path(archive, name))


def _parse_region(path):
    from pynbt import NBTFile

    data = path.read_bytes()
    for entry in np.frombuffer(data, ">u4", 1024).tolist():
        if entry:
            start = (entry >> 8) * 4096
            NBTFile(io.BytesIO(zlib.decompress(data[start + 5 : start + (entry & 255) * 4096])))


def _parse_obj(path):
    import trimesh

    trimesh.load_scene(path, file_type="obj", process=False, skip_materials=True).to_mesh()
