"""OBJ, STL and glTF, as people really save them."""

import base64
import codecs
import json
import subprocess
import sys

import numpy as np
import pytest

from tests.support.files import file_builders as build
from tests.support.files.file_builders import FLOOR
from voxelcollide.world import FormatError, NoFloorWarning
from voxelcollide.world._formats.meshes.polygons import triangulate

CLEAN = "# Café\nmtllib missing.mtl\no Étage\nv 0 0 0\nv 0 0 8\nv 6 0 8\nv 6 0.5 0\nusemtl béton\nf 1 2 3\nf 1 3 4\n"
OBJ_FORMS = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom before a vertex": codecs.BOM_UTF8 + CLEAN[CLEAN.index("v 0") :].encode(),
    "tabs and indents": CLEAN.replace(" ", "\t").replace("\n", " \n  ").encode(),
    "latin-1": CLEAN.encode("latin-1"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "big-endian utf-16": codecs.BOM_UTF16_BE + CLEAN.replace("Café", "上").encode("utf-16-be"),
    **{name: CLEAN.replace("Café", "不上").encode(name) for name in ("utf-32", "utf-32-le", "utf-32-be", "utf-16-be")},
    **{name: ("# Привет, мир\n" * 9).encode(name) + CLEAN.encode("ascii", "ignore") for name in ("cp1251", "cp866")},
    **{
        name: ("# 三次元模型\n" * 9).encode(name) + CLEAN.encode("ascii", "ignore")
        for name in ("gbk", "big5", "euc-jp")
    },
    **{
        f"{name} that is mostly {script}": (f"# {words * 40}\n" * 30 + CLEAN).encode(name)
        for name in ("utf-16-le", "utf-16-be")
        for script, words in (("chinese", "三次元模型"), ("russian", "Привет"))
    },
    "latin-1 joined to utf-8 with no-break spaces": b"# Caf\xe9\n" + CLEAN.replace(" ", "\xa0").encode(),
    "bom before latin-1": codecs.BOM_UTF8 + CLEAN.encode("latin-1"),
    "latin-1 joined to a bom": b"# Caf\xe9\n" + codecs.BOM_UTF8 + CLEAN[CLEAN.index("v 0") :].encode(),
    "shift-jis": CLEAN.replace("é", "表").replace("É", "表").encode("shift-jis"),
    "no-break spaces": CLEAN.replace(" ", "\xa0").encode(),
    "no-break spaces in latin-1": CLEAN.replace(" ", "\xa0").encode("latin-1"),
    "two files joined": CLEAN.replace("v 0 0 8", "\ufeffv 0 0 8").encode() + b"\x1a",
    "faces of two corners and one": CLEAN.replace("f 1 3 4", "f 1 2\nf 3/1\nf 1 3 4\nf -1 -2").encode(),
    "quad": CLEAN.replace("f 1 2 3\nf 1 3 4\n", "f 1 2 3 4").encode(),
    "slashes": CLEAN.replace("f 1 2 3", "vt 0 0\nvn 0 1 0\nf 1/1/1 2//1 3/1").encode(),
    "negative indices": b"v 0 0 0\nv 0 0 8\nv 6 0 8\nf -3 -2 -1\nv 6 0.5 0\nf -4 -2 -1\nv 9 9 9\n",
    "comments": CLEAN.replace("\n", " # C:\\models\\\n").encode(),
    "continued line": CLEAN.replace("f 1 2 3", "f 1 \\\n 2\\\n3").encode(),
    "vertex colors": CLEAN.replace("v 0 0 8", "v 0 0 8 1 0.5 0").encode(),
    "decimal comma": CLEAN.replace("0.5", "0,5").encode(),
}


@pytest.fixture
def load(tmp_path):
    return build.loader(tmp_path)


def uncounted(stl):
    return stl[:80] + bytes(4) + stl[84:]


def area_of(triangles):
    return np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).transpose(1, 0, 2)), axis=1).sum() / 2


@pytest.mark.parametrize("form", OBJ_FORMS)
def test_obj_forms_give_the_same_triangles(load, form):
    assert np.array_equal(load(OBJ_FORMS[form], name="nïveau.TXT").triangles(), FLOOR)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ([(0, 0), (8, 0), (8, 2), (2, 2), (2, 8), (0, 8)], 28),
        ([(0, 0), (4, 2), (8, 0), (4, 8)], 24),
        ([(0, 0), (4, 0), (8, 0), (8, 8), (6, 8), (6, 2), (2, 2), (2, 8), (0, 8), (0, 4)], 40),
        ([(0, 0), (8, 0), (8, 8), (0, 8), (0, 0), (2, 2), (2, 6), (6, 6), (6, 2), (2, 2)], 48),
    ],
    ids=["L", "dart", "U", "ring"],
)
def test_concave_faces_keep_their_notch(load, outline, area, direction):
    for first in range(len(outline)):
        corners = (outline[first:] + outline[:first])[::direction]
        text = "".join(f"v {x} 0 {z}\n" for x, z in corners) + "f " + " ".join(map(str, range(1, len(corners) + 1)))
        triangles = load((text + "\nv 0 9 0\nv 0 9 50\nv 50 9 0\nf -3 -2 -1").encode()).triangles()[:-1]
        assert (len(triangles), area_of(triangles)) == (len(corners) - 2, area)


@pytest.mark.parametrize(
    "data",
    [
        build.binary_stl(FLOOR),
        build.binary_stl(FLOOR, header=b"solid made by a CAD program"),
        build.binary_stl(FLOOR, header=b"VOX \xe9"),
        uncounted(build.binary_stl(FLOOR)),
        uncounted(build.binary_stl(FLOOR, header=b"solid streamed")),
        build.text_stl(FLOOR).decode().encode("utf-16"),
        build.text_stl(FLOOR),
        build.text_stl(FLOOR, "vertex endsolid facet normal"),
        build.text_stl(FLOOR[:1]) + build.text_stl(FLOOR[1:]),
        build.text_stl(FLOOR, "pièce").decode().upper().replace("\n", "\r\n\t").encode("latin-1"),
        codecs.BOM_UTF8 + build.text_stl(FLOOR).replace(b" ", b"\t"),
        build.text_stl(FLOOR).replace(b" ", b"\xa0"),
    ],
    ids=range(12),
)
def test_stl_forms_give_the_same_triangles(load, data):
    assert np.array_equal(load(data, up="y").triangles(), FLOOR)


def test_other_data_with_the_length_of_an_stl_is_not_taken_for_one(load):
    for rest in bytes(100), bytes(range(100)):
        with pytest.raises(FormatError, match="none of the formats"):
            load(bytes(84) + rest)


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1)])
def test_concave_faces_keep_their_area_and_their_front(axes):
    chance = np.random.default_rng(0)
    for size in range(4, 120, 3):
        angles = (np.arange(size) + chance.random(size)) * 2 * np.pi / size
        star = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) * chance.uniform(1, 9, (size, 1))
        star = star[:, axes].repeat(chance.integers(1, 3, size), axis=0)  # some corners twice
        triangles = triangulate(star, np.arange(len(star)), np.array([len(star)]))
        normal = np.cross(star, np.roll(star, -1, axis=0)).sum(axis=0) / 2
        assert area_of(triangles) == pytest.approx(np.linalg.norm(normal))
        assert np.cross(triangles, np.roll(triangles, -1, axis=1)).sum(axis=(0, 1)) / 2 == pytest.approx(normal)


def test_up_scale_and_offset(load):
    z_up = FLOOR[..., [0, 2, 1]] * (1, -1, 1)
    assert np.array_equal(load(build.binary_stl(z_up)).triangles(), FLOOR)
    moved = load(build.obj(z_up), up="z", scale=2, offset=(0.5, 3, -7))
    assert np.array_equal(moved.triangles(), FLOOR * 2 + (0.5, 3, -7))


def test_gltf_keeps_its_buffer_inside_beside_or_in_its_text(load, tmp_path):
    document, binary = build.gltf(FLOOR, range(6))
    assert np.array_equal(load(build.glb(document, binary)).triangles(), FLOOR)
    (tmp_path / "my data.bin").write_bytes(binary)
    for uri in "my%20data.bin", "data:application/octet-stream;base64," + base64.b64encode(binary).decode():
        document["buffers"][0]["uri"] = uri
        assert np.array_equal(load(codecs.BOM_UTF8 + json.dumps(document).encode()).triangles(), FLOOR)
    for uri, cause in ("gone.bin", "'gone.bin' is missing"), ("../my data.bin", "outside its own folder"):
        document["buffers"][0]["uri"] = uri
        with pytest.raises(FormatError, match=cause):
            load(json.dumps(document).encode())


def test_gltf_nodes_are_placed_and_only_those_of_the_scene(load):
    document, binary = build.gltf(FLOOR, range(6))
    document["nodes"] = [
        {"children": [1, 2], "translation": [0, 10, 0], "camera": 0},
        {"mesh": 0, "scale": [2, 1, 1], "rotation": [0, 0.5**0.5, 0, 0.5**0.5]},
        {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 30, 0, 0, 1]},
        {"mesh": 0},
    ]
    expected = np.concatenate([FLOOR[..., ::-1] * (1, 1, -2), np.add(FLOOR, (30, 0, 0))]) + np.array((0, 10, 0))
    assert np.allclose(load(build.glb(document, binary)).triangles(), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("mode", "indices"), [(5, [0, 1, 4, 2, 3]), (6, [0, 1, 2, 3, 4]), (4, None), (6, None)])
def test_gltf_strips_fans_and_plain_lists(load, mode, indices):
    house = np.array([(0, 0, 0), (0, 0, 4), (2, 0, 6), (4, 0, 4), (4, 0, 0)])
    document, binary = build.gltf(house[[0, 1, 2, 0, 2, 3, 0, 3, 4]] if mode == 4 else house, indices or [0], mode)
    if indices is None:
        del document["meshes"][0]["primitives"][0]["indices"]
    triangles = load(build.glb(document, binary)).triangles()
    assert (len(triangles), area_of(triangles)) == (3, 20)


def test_gltf_with_interleaved_vertices_and_no_indices(load):
    document, binary = build.gltf(np.insert(FLOOR.reshape(-1, 1, 3), 1, (0, 1, 0), axis=1), [0])
    document["bufferViews"][0]["byteStride"], document["accessors"][0]["count"] = 24, 6
    del document["meshes"][0]["primitives"][0]["indices"]
    assert np.array_equal(load(build.glb(document, binary)).triangles(), FLOOR)


def changed_glb(indices=range(6), **changes):
    document, binary = build.gltf(FLOOR, indices)
    return build.glb(document | changes, binary)


REFUSALS = {
    "uses vertex 9, but there are 4": CLEAN.replace("3 4", "3 9").encode(),
    "before the first": CLEAN.replace("3 4", "3 -5").encode(),
    "line 9, 'f 0 1 2'": CLEAN.replace("f 1 2 3", "f 0 1 2").encode(),
    "line 10, 'f'": CLEAN[:-7].encode(),
    "line 7, 'v 6 .*x960.5 0'": CLEAN.replace("0.5", "\N{EN DASH}0.5").encode("cp1252"),
    "line 5, 'v 0 8'": CLEAN.replace("v 0 0 8", "v 0 8").encode(),
    "not finite": CLEAN.replace("0.5", "nan").encode(),
    "lower `scale`": CLEAN.replace("0.5", "1e9").encode(),
    "no triangles": CLEAN[: CLEAN.index("f 1")].encode(),
    "should be 184 bytes long, not 170": build.binary_stl(FLOOR)[:170],
    "endsolid": (build.text_stl(FLOOR) * 2)[:-40],
    "5 vertices for 2 facets": build.text_stl(FLOOR).replace(b"vertex", b"vortex", 1),
    "not three numbers": build.text_stl(FLOOR).replace(b"0.5", b"O.5"),
    "truncated: it should be": changed_glb()[:-4],
    "cyclic": changed_glb(nodes=[{"children": [1]}, {"children": [0], "mesh": 0}]),
    "levels of nesting": changed_glb(nodes=[{"children": [i + 1]} for i in range(300)] + [{"mesh": 0}]),
    "entry '-1' of its meshes": changed_glb(nodes=[{"mesh": -1}]),
    "vertex that does not exist": changed_glb([0, 1, 6]),
    "should be 84 bytes long, not 170": uncounted(build.binary_stl(FLOOR))[:170],
    "JSON, but not glTF": b'{"name": "x"}',
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_meshes_are_refused_by_name_and_cause(load, cause):
    with pytest.raises(FormatError, match=rf"bad\.stl: .*{cause}"):
        load(REFUSALS[cause], name="bad.stl")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
@pytest.mark.parametrize("name", ["Łódź.bin", "ÀÉÎÕÜ.bin", "20°.bin", "ไทย.bin"])
def test_a_buffer_of_any_name_is_found(load, tmp_path, name, encoding):
    document, binary = build.gltf(FLOOR, range(6))
    document["buffers"][0]["uri"] = name
    (tmp_path / name).write_bytes(binary)
    assert np.array_equal(load(json.dumps(document, ensure_ascii=False).encode(encoding)).triangles(), FLOOR)


def test_a_stray_byte_of_a_code_page_does_not_garble_the_name_of_a_buffer(load, tmp_path):
    document, binary = build.gltf(FLOOR, range(6))
    document["buffers"][0]["uri"], document["asset"]["copyright"] = "Würfel.bin", "(c)"
    (tmp_path / "Würfel.bin").write_bytes(binary)
    data = json.dumps(document, ensure_ascii=False).encode().replace(b"(c)", b"\xa9")
    assert np.array_equal(load(data).triangles(), FLOOR)


def test_a_no_break_space_far_into_a_file(load):
    for encoding in "utf-8", "latin-1":
        text = ("#" * 999 + "\n") * 300 + CLEAN.replace(" ", "\xa0")
        assert np.array_equal(load(text.encode(encoding)).triangles(), FLOOR)


def test_a_tiny_model_suggests_scale(load):
    with pytest.warns(NoFloorWarning, match=r"0\.06 x 0\.005 x 0\.08 blocks, too small.*`scale`"):
        load(build.obj(FLOOR / 100))
    assert load(build.obj(FLOOR / 100), scale=100).spawn is not None


def test_a_model_without_a_floor_says_so(load):
    with pytest.warns(NoFloorWarning, match="no floor.*`scale` or `up`"):
        assert load(build.obj(FLOOR), up="z").spawn is None


@pytest.mark.slow
def test_libraries_are_imported_only_when_a_file_needs_them(tmp_path):
    (tmp_path / "a").write_bytes(changed_glb())
    code = (
        "import sys; from voxelcollide.world import load;"
        "seen = lambda: print({'mapbox_earcut', 'cramjam', 'DracoPy', 'meshopt', 'chardet'} & {*sys.modules});"
        "seen(); load(sys.argv[1]); seen()"
    )
    result = subprocess.run([sys.executable, "-c", code, tmp_path / "a"], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["set()", "{'mapbox_earcut'}"]
