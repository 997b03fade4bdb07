"""glTF's ways to store and place geometry, with their limits, their growth and what damage does to them."""

import cProfile
import json
import pstats
import random
import re
import sys
import warnings

import DracoPy
import meshopt
import numpy as np
import pytest

from tests.support.compiled.kernel_mode import INTERPRETED
from tests.support.files import file_builders as build
from tests.support.files.damage import ODD_JSON, damaged, peak_memory, with_odd_value
from tests.support.files.file_builders import FLOOR
from tests.support.scenes import SAMPLES
from voxelcollide import rotation_matrix
from voxelcollide.world import FormatError, World
from voxelcollide.world._formats.meshes.gltf import read_gltf

DRACO, MESHOPT, INSTANCING = "KHR_draco_mesh_compression", "EXT_meshopt_compression", "EXT_mesh_gpu_instancing"
HIDDEN = {"extensions": {"KHR_node_visibility": {"visible": False}}}
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
POINTS = FLOOR.reshape(-1, 3)


class Model:
    """A GLB file that starts as one node with one primitive, to be changed."""

    def __init__(self, triangles=FLOOR):
        self.document, self.binary = build.gltf(triangles, range(3 * len(triangles)))
        self.node = self.document["nodes"][0]
        self.primitive = self.document["meshes"][0]["primitives"][0]
        self.positions = self.document["accessors"][0]

    def add(self, table, entry):
        self.document.setdefault(table, []).append(entry)
        return len(self.document[table]) - 1

    def store(self, data):
        self.binary += bytes(-len(self.binary) % 4)
        part = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data
        self.document["buffers"][0]["byteLength"] = len(self.binary)
        return part

    def view(self, rows, component):
        return self.add("bufferViews", self.store(np.asarray(rows).astype("<" + component).tobytes()))

    def accessor(self, rows, component="f4", **fields):
        kind = {3: "VEC3", 4: "VEC4", 16: "MAT4"}[np.shape(rows)[1]]
        entry = {"bufferView": self.view(rows, component), "componentType": COMPONENTS[component], "count": len(rows)}
        return self.add("accessors", entry | {"type": kind} | fields)

    def add_root(self, node):
        self.document["scenes"][0]["nodes"].append(self.add("nodes", node))

    def glb(self):
        return build.glb(self.document, self.binary)


def sparse(triangles=FLOOR, has_base=True):
    points = np.reshape(triangles, (-1, 3))
    changed = np.flatnonzero(points.any(axis=1))
    model = Model(np.where(np.any(triangles, axis=2, keepdims=True), 99, triangles))
    indices = {"bufferView": model.view([0, 0, *changed], "u2"), "byteOffset": 4, "componentType": 5123}
    values = {"bufferView": model.view(points[changed], "f4")}
    model.positions["sparse"] = {"count": len(changed), "indices": indices, "values": values}
    if not has_base:
        del model.positions["bufferView"]
    return model


def quantized(component="i2", normalized=True):
    """Rows are padded to four components, as the specification asks."""
    model = Model()
    shift = -4 if component.startswith("i") else 0
    view = model.view(np.pad((POINTS + shift) * 2, [(0, 0), (0, 1)]), component)
    model.document["bufferViews"][view]["byteStride"] = 4 * int(component[1])
    model.positions |= {"bufferView": view, "componentType": COMPONENTS[component], "normalized": normalized}
    model.node |= {"scale": [(np.iinfo(component).max if normalized else 1) / 2] * 3, "translation": [-shift] * 3}
    model.document["extensionsRequired"] = ["KHR_mesh_quantization"]
    return model


def with_draco(triangles=FLOOR, change=bytes, **options):
    model = Model(triangles)
    points, faces = np.unique(np.reshape(triangles, (-1, 3)), axis=0, return_inverse=True)
    data = DracoPy.encode(points, faces.reshape(-1, 3), quantization_bits=24, **options)
    number = DracoPy.decode(data).get_attribute_by_type(DracoPy.AttributeType.POSITION)["unique_id"]
    view = model.add("bufferViews", model.store(change(data)))
    model.primitive["extensions"] = {DRACO: {"bufferView": view, "attributes": {"POSITION": number}}}
    model.document["extensionsRequired"] = [DRACO]
    for accessor in model.document["accessors"]:
        del accessor["bufferView"]
    return model


def with_quantized_draco(points, component, normalized, has_flag):
    """One triangle of integers, written by the Draco bitstream's specification, since DracoPy encodes only floats."""
    header = b"DRACO" + bytes([2, 2, 1, 0, 0, 0])  # version 2.2, a sequential mesh
    faces = bytes([1, 3, 1, 0, 1, 2])  # one face, three points, plain indices
    data_type = ["i1", "u1", "i2", "u2"].index(component) + 1
    attributes = bytes([1, 1, 0, data_type, 3, has_flag, 0, 0])  # only the position, with id 0, stored plainly
    model = with_draco(FLOOR[:1], lambda _: header + faces + attributes + np.array(points, "<" + component).tobytes())
    model.primitive["extensions"][DRACO]["attributes"]["POSITION"] = 0
    model.positions |= {"componentType": COMPONENTS[component], "normalized": normalized}
    return model


def with_meshopt(triangles=FLOOR, change=bytes, name=MESHOPT, mode="TRIANGLES", is_filtered=False):
    model = Model(triangles)
    points = np.reshape(triangles, (-1, 3)).astype("<f4")
    rows = meshopt.encode_filter_exp(points, 20) if is_filtered else points
    streams = [
        (rows, {"mode": "ATTRIBUTES", "byteStride": 12, "filter": "EXPONENTIAL" if is_filtered else "NONE"}),
        (np.arange(len(points), dtype=np.uint32), {"mode": mode, "byteStride": 4}),
    ]
    placeholder = model.add("buffers", {"byteLength": len(model.binary), "extensions": {name: {"fallback": True}}})
    for view, (rows, fields) in zip(model.document["bufferViews"], streams, strict=True):
        data = change(meshopt.encode_gltf_buffer(rows, fields["mode"], version=int(name != MESHOPT)))
        view |= {"buffer": placeholder, "extensions": {name: model.store(data) | fields | {"count": len(rows)}}}
    model.document["extensionsRequired"] = [name]
    return model


def instanced(count=2):
    model = Model()
    pose = {"TRANSLATION": np.arange(3 * count).reshape(-1, 3), "ROTATION": [(0, 0, 0, 1)] * count}
    model.node["extensions"] = {INSTANCING: {"attributes": {key: model.accessor(rows) for key, rows in pose.items()}}}
    return model


def skinned():
    """One triangle follows a joint that doubles it. The other is shared between that and a joint that lifts it."""
    model = Model()
    model.node |= {"skin": 0, "translation": [50, 0, 0]}
    model.add_root({"scale": [4, 4, 4], "children": [2]} | HIDDEN)
    model.add("nodes", {"translation": [0, 3, 0]})
    halve, lower = np.diag([0.5, 0.5, 0.5, 1]), np.diag([0.25, 0.25, 0.25, 1])
    lower[1, 3] = -0.5
    model.add("skins", {"joints": [1, 2], "inverseBindMatrices": model.accessor([halve.ravel(), lower.T.ravel()])})
    model.primitive["attributes"] |= {
        "JOINTS_0": model.accessor([(0, 1, 0, 9)] * 6, "u1"),
        "WEIGHTS_0": model.accessor([(255, 0, 0, 0)] * 3 + [(51, 204, 0, 0)] * 3, "u1", normalized=True),
    }
    return model


@pytest.fixture
def load(tmp_path):
    return build.loader(tmp_path)


def assert_same_faces(found, expected):
    """A codec may change the order of the faces, and which corner of each comes first."""

    def canonical(triangles):
        faces = np.round(triangles, 4).tolist()
        return sorted(min(face[first:] + face[:first] for first in range(3)) for face in faces)

    assert canonical(found) == canonical(expected)


FORMS = {
    "sparse": sparse,
    "sparse over zeros": lambda: sparse(has_base=False),
    **{f"normalized {kind}": lambda kind=kind: quantized(kind) for kind in ("i1", "u1", "i2", "u2")},
    "whole numbers": lambda: quantized(normalized=False),
    "draco": with_draco,
    "sequential draco": lambda: with_draco(preserve_order=True),
    "draco with metadata": lambda: with_draco(create_metadata=True, generic_attributes={"heat": np.ones((4, 1), "f4")}),
    "meshopt": with_meshopt,
    "meshopt 1": lambda: with_meshopt(name="KHR_meshopt_compression", mode="INDICES", is_filtered=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_to_store_a_mesh_gives_the_same_triangles(load, form):
    model = FORMS[form]()
    assert_same_faces(load(model.glb()).triangles(), FLOOR)
    with_points = json.loads(json.dumps(model.document), parse_int=float)  # every 0 becomes 0.0
    assert_same_faces(load(build.glb(with_points, model.binary)).triangles(), FLOOR)


def test_the_lowest_normalized_integer_is_minus_one(load):
    model = Model()
    rows = [(-128, 0, -127), (0, 0, 127), (127, 0, 0)]
    model.primitive.pop("indices")
    model.primitive["attributes"]["POSITION"] = model.accessor(rows, "i1", normalized=True)
    assert load(model.glb(), scale=5).triangles().tolist() == [[[-5, 0, -5], [0, 0, 5], [5, 0, 0]]]


def test_a_stride_of_zero_means_no_gaps(load):
    model = Model()
    model.document["bufferViews"][0]["byteStride"] = 0
    assert np.array_equal(load(model.glb()).triangles(), FLOOR)


def test_instances_are_posed_within_their_node(load):
    model = Model()
    axis, half = np.array([2, 3, 6]) / 7, np.radians(20) / 2
    attributes = {
        "TRANSLATION": model.accessor([(1, 2, 3), (20, 0, 0), (5, 5, 5)]),
        "ROTATION": model.accessor([(*axis * np.sin(half), np.cos(half)), (0, 0, 0, 1), (0, 0, 0, 1)]),
        "SCALE": model.accessor([(1, 2, 3), (-1, 1, 1), (0, 0, 0)]),
    }
    model.node |= {"scale": [2, 1, 1], "extensions": {INSTANCING: {"attributes": attributes}}}
    model.add_root({"mesh": 0})
    turned = FLOOR * (1, 2, 3) @ rotation_matrix(axis, 20).T + (1, 2, 3)
    mirrored = FLOOR[:, ::-1] * (-1, 1, 1) + (20, 0, 0)
    expected = np.concatenate([turned * (2, 1, 1), mirrored * (2, 1, 1), FLOOR])
    assert np.allclose(load(model.glb()).triangles(), expected, rtol=0, atol=1e-5)


def test_a_skinned_mesh_follows_its_joints_and_not_its_node(load):
    model = skinned()
    expected = [FLOOR[0] * 2, 0.2 * FLOOR[1] * 2 + 0.8 * (FLOOR[1] + (0, 10, 0))]
    assert np.allclose(load(model.glb()).triangles(), expected)
    del model.primitive["attributes"]["JOINTS_0"]
    assert np.array_equal(load(model.glb()).triangles(), FLOOR)


def test_what_is_hidden_or_has_no_positions_is_not_solid(load):
    model = Model()
    no_data = model.add("accessors", {"componentType": 5126, "type": "VEC3", "count": 3})
    model.document["meshes"][0]["primitives"] += [{"attributes": {"NORMAL": 0}}, {"attributes": {"POSITION": no_data}}]
    shown = {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": True}}}
    model.add_root({"mesh": 0, "children": [model.add("nodes", shown)]} | HIDDEN)
    model.add_root({"scale": [0, 0, 0], "children": [model.add("nodes", {"mesh": 0})]})
    assert np.array_equal(load(model.glb()).triangles(), FLOOR)
    model.node |= HIDDEN
    with pytest.raises(FormatError, match="no triangles that are not hidden"):
        load(model.glb())


@pytest.mark.parametrize(("make", "module"), [(with_draco, "DracoPy"), (with_meshopt, "meshopt")])
def test_without_its_decoder_a_file_names_the_extra_or_gives_its_plain_copy(load, monkeypatch, make, module):
    model = make()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(FormatError, match="`gltf` extra"):
        load(model.glb())
    del model.document["extensionsRequired"]
    for number in 0, 1:
        model.document["accessors"][number]["bufferView"] = number
        model.document["bufferViews"][number]["buffer"] = 0
    assert np.array_equal(load(model.glb()).triangles(), FLOOR)


def changed(model, path, value):
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    part = model.document
    for step in steps:
        part = part[step]
    part[last] = value
    return model


def many_primitives(model, count):
    return changed(model, "meshes.0.primitives", [model.primitive] * count)


def many_nodes(model, count):
    return changed(changed(model, "nodes", [model.node] * count), "scenes.0.nodes", list(range(count)))


def unknown_codec():
    model = changed(with_draco(), "extensionsRequired", ["ACME_codec"])
    return changed(model, "meshes.0.primitives.0.extensions", {"ACME_codec": {}})


BILLION = b"\x80\x94\xeb\xdc\x03"  # as Draco writes it
PACKED = f"bufferViews.0.extensions.{MESHOPT}"
REFUSALS = {
    "accessors[0].count is missing": lambda: changed(Model(), "accessors.0.count", None),
    "accessors[0].count should be a whole number": lambda: changed(Model(), "accessors.0.count", 1.5),
    "accessors[0].type should be VEC3, not 'VEC2'": lambda: changed(Model(), "accessors.0.type", "VEC2"),
    "accessors[0] reaches outside its buffer view": lambda: changed(Model(), "accessors.0.byteOffset", 4),
    "bufferViews[1] reaches outside its buffer": lambda: changed(Model(), "bufferViews.1.byteLength", 25),
    "byteStride should be at least 12": lambda: changed(Model(), "bufferViews.0.byteStride", 8),
    "nodes[0].scale should be 3 numbers": lambda: changed(Model(), "nodes.0.scale", [1, 1]),
    "meshes by the text '0'": lambda: changed(Model(), "nodes.0.mesh", "0"),
    "uri should be data in Base64": lambda: changed(Model(), "buffers.0.uri", "data:,A"),
    "is missing; keep that file": lambda: changed(Model(), "buffers.0.uri", "x" * 5000),
    "sparse replaces an element that does not exist": lambda: changed(sparse(), "accessors.0.count", 5),
    "differ in length": lambda: changed(instanced(), "accessors.2.count", 1),
    "uses a joint that does not exist": lambda: changed(skinned(), "skins.0.joints", [1]),
    "it has no triangles": lambda: changed(changed(skinned(), "skins.0", {"joints": []}), "accessors.1.count", 0),
    "compressed with 'ACME_codec'": unknown_codec,
    "Draco data of its bufferViews[2] is truncated": lambda: with_draco(change=lambda data: data[:-9]),
    f"meshopt data of its bufferViews[1].extensions.{MESHOPT} is": lambda: with_meshopt(change=lambda data: data[:-1]),
    "too many elements in accessors[0]": lambda: changed(sparse(has_base=False), "accessors.0.count", 10**9),
    "too many bytes": lambda: changed(with_meshopt(), f"{PACKED}.count", 10**9),
    "too many triangles: 1,000,000,000": lambda: with_draco(change=lambda data: data[:13] + BILLION + data[14:]),
    "too many vertices": lambda: with_draco(change=lambda data: data[:12] + BILLION + data[13:], preserve_order=True),
    "too many instances: 100,001": lambda: instanced(100_001),
    "too many instances: 101,000": lambda: many_primitives(instanced(1000), 101),
    "too many instances: 102,000": lambda: many_nodes(many_primitives(instanced(3000), 0), 1000),
    "too many triangles: 20,020,000": lambda: many_nodes(Model(floors(10_000)), 1001),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_the_cause(load, cause):
    with pytest.raises(FormatError, match=re.escape(cause)):
        load(REFUSALS[cause]().glb())


def floors(count):
    return np.concatenate([FLOOR + np.array((0, height, 0)) for height in range(count)])


GROWING = {
    "sparse": lambda count: sparse(floors(count)),
    "draco": lambda count: with_draco(floors(count)),
    "meshopt": lambda count: with_meshopt(floors(count)),
    "instances": instanced,
    "nodes": lambda count: many_nodes(skinned(), count // 10),
    "primitives that share their vertices": lambda count: many_primitives(
        changed(sparse(floors(count)), "accessors.1.count", 3), count // 10
    ),
}


@pytest.mark.parametrize("kind", GROWING)
def test_calls_and_memory_grow_no_faster_than_the_file(tmp_path, kind):
    def cost(count):
        data = GROWING[kind](count).glb()
        with cProfile.Profile() as profile:
            peak = peak_memory(lambda: read_gltf(data, tmp_path))
        return np.array([pstats.Stats(profile).total_calls, peak])

    assert (cost(2000) < 5 * cost(500)).all()


FUZZED = {"sparse": sparse, "quantized": quantized, "draco": with_draco, "meshopt": with_meshopt}
FUZZED |= {"instanced": instanced, "skinned": skinned}


@pytest.mark.parametrize("name", FUZZED)
@pytest.mark.parametrize("part", ["json", "binary"])
def test_damage_gives_nothing_but_a_plain_format_error(tmp_path, name, part):
    model, chance, messages = FUZZED[name](), random.Random(name), []
    for _ in range(8 if INTERPRETED else 150):
        document = with_odd_value(model.document, ODD_JSON, chance) if part == "json" else model.document
        data = build.glb(document, damaged(model.binary, chance) if part == "binary" else model.binary)
        world = World()
        world.spawn = 0, -1000, 0  # so that no time goes into finding one
        with warnings.catch_warnings(action="error"):
            try:
                build.loader(tmp_path)(data, into=world)
            except FormatError as error:
                messages.append(str(error))
    assert messages
    assert all(message.isprintable() and not re.search(r"[A-Za-z]Error", message) for message in messages)


@pytest.mark.slow
@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample files are absent")
def test_a_real_level_in_draco(load):
    assert len(load((SAMPLES / "glb/testMap.glb").read_bytes()).triangles()) == 12090


@pytest.mark.parametrize("has_flag", [False, True])
@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("component", ["i1", "u1", "i2", "u2"])
def test_draco_positions_are_quantized_as_their_accessor_says(tmp_path, component, normalized, has_flag):
    low, high = np.iinfo(component).min, np.iinfo(component).max
    points = np.array([(low, 0, 0), (0, 3, high), (high, 0, 100)])
    triangles = read_gltf(with_quantized_draco(points, component, normalized, has_flag).glb(), tmp_path)
    assert np.array_equal(triangles[0], np.maximum(points / high, -1) if normalized else points)


@pytest.mark.parametrize(
    ("size", "normalized", "has_flag"), [(32767, True, False), (32767, True, True), (1, False, False)]
)
def test_a_draco_mesh_with_only_the_corners_of_the_unit_cube(tmp_path, size, normalized, has_flag):
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, -1)])
    model = with_quantized_draco(corners * size, "i2", normalized, has_flag)
    assert np.array_equal(read_gltf(model.glb(), tmp_path)[0], corners)
