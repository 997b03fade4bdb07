"""glTF 2 and GLB: the triangles of the default scene, each where a viewer would draw it."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxelcollide._support.checks import Floats
from voxelcollide.world._formats.meshes.gltf_arrays import GltfArrays, check_indices
from voxelcollide.world._formats.meshes.gltf_json import GltfObject
from voxelcollide.world._formats.problems import (
    MAX_INSTANCES,
    MAX_SCENE_DEPTH,
    MAX_TRIANGLES,
    BadFile,
    check_limit,
    quoted,
)
from voxelcollide.world._formats.text import plain_text

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_IDENTITY = np.eye(4)
_POSE = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_JOINT_SETS = 4  # each gives a vertex four joints


class _SceneNode(NamedTuple):
    entry: GltfObject
    transform: Floats  # into the scene's space
    is_visible: bool


class _PlacedPrimitive(NamedTuple):
    """A primitive, at each of (N, 4, 4) transforms."""

    primitive: GltfObject
    faces: NDArray[Any]
    transforms: Floats
    skin: GltfObject | None


def read_gltf(data: bytes, folder: Path) -> Floats:
    text, binary = _split_glb(data) if data.startswith(b"glTF") else (plain_text(data), b"")
    document = _parse(text)
    arrays = GltfArrays(document, binary, folder)
    nodes = _scene_nodes(document)
    joints: dict[str, Floats] = {}  # by skin
    parts = [np.zeros((0, 3, 3))]
    # Every limit is checked before the first triangle is made.
    for primitive, faces, transforms, skin in list(_placements(document, nodes, arrays)):
        positions = arrays.attribute(primitive, "POSITION", "VEC3")
        check_indices(faces, len(positions), "a face uses a vertex")
        triangles = positions[faces].astype(np.float64)
        if skin is not None and "JOINTS_0" in primitive.child("attributes"):
            if skin.path not in joints:
                joints[skin.path] = _joint_matrices(skin, nodes, arrays)
            triangles = _skinned(triangles, faces, primitive, joints[skin.path], arrays)
        parts.append(_transformed(triangles, transforms))
    if len(parts) == 1 and any("mesh" in node.entry and not node.is_visible for node in nodes.values()):
        raise BadFile("it has no triangles that are not hidden")
    return np.concatenate(parts)


def _split_glb(data: bytes) -> tuple[str, bytes]:
    if len(data) < 20:
        raise BadFile("it is truncated")
    version, size, text_size = struct.unpack_from("<3I", data, 4)
    if version != 2:
        raise BadFile(f"it is glTF version {version}, and only version 2 can be read")
    if size > len(data):
        raise BadFile(f"it is truncated: it should be {size:,} bytes long, not {len(data):,}")
    return data[20 : 20 + text_size].rstrip(b"\0").decode("utf-8-sig", "replace"), data[28 + text_size : size]


def _parse(text: str) -> GltfObject:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"its JSON is truncated or damaged: {error}") from None
    if not isinstance(fields, dict) or "asset" not in fields:
        raise BadFile("it is JSON, but not glTF")
    document = GltfObject(fields)
    version = document.child("asset").get("version", "2")
    if not str(version).startswith("2"):
        raise BadFile(f"it is glTF version {quoted(version)}, and only version 2 can be read")
    return document


def _scene_nodes(document: GltfObject) -> dict[str, _SceneNode]:
    """The nodes of the default scene, depth first, by their paths."""
    roots = document.target("scene", "scenes", 0).targets("nodes", "nodes") if document.items("scenes") else []
    pending = [(root, _IDENTITY, True, 1) for root in reversed(roots)]
    nodes = {}
    while pending:
        node, parent, is_visible, depth = pending.pop()
        if node.path in nodes:
            raise BadFile(f"its scene is cyclic, or {node.path} has two parents")
        check_limit(depth, MAX_SCENE_DEPTH, "levels of nesting")
        if "matrix" in node:
            transform = parent @ node.numbers("matrix", _IDENTITY.ravel().tolist()).reshape(4, 4).T
        else:
            transform = parent @ _matrices(*(node.numbers(key, default) for key, default in _POSE.items()))
        if visibility := node.extension("KHR_node_visibility"):
            is_visible = is_visible and bool(visibility.get("visible", True))
        nodes[node.path] = _SceneNode(node, transform, is_visible)
        pending += [(child, transform, is_visible, depth + 1) for child in reversed(node.targets("children", "nodes"))]
    return nodes


def _matrices(translation: Floats, rotation: Floats, scale: Floats) -> Floats:
    """The 4x4 matrix of one pose, or those of N poses."""
    x, y, z, w = rotation.T
    twice = 2 / np.maximum(x * x + y * y + z * z + w * w, 1e-30)  # so the quaternion need not have a length of 1
    columns = [
        (-y * y - z * z, x * y + z * w, x * z - y * w),
        (x * y - z * w, -x * x - z * z, y * z + x * w),
        (x * z + y * w, y * z - x * w, -x * x - y * y),
    ]
    matrices = np.zeros((*translation.shape[:-1], 4, 4))
    matrices[..., :3, :3] = (_IDENTITY[:3, :3] + (np.array(columns) * twice).T) * scale[..., None, :]
    matrices[..., :3, 3] = translation
    matrices[..., 3, 3] = 1
    return matrices


def _placements(document: GltfObject, nodes: dict[str, _SceneNode], arrays: GltfArrays) -> Iterator[_PlacedPrimitive]:
    primitives: dict[str, list[GltfObject]] = {}  # by mesh
    instances = triangles = 0
    for mesh, transforms, skin in _shown_meshes(document, nodes, arrays):
        if mesh.path not in primitives:
            primitives[mesh.path] = [each for each in mesh.children("primitives") if _is_surface(each, arrays)]
        instances += len(transforms) * len(primitives[mesh.path])
        check_limit(instances, MAX_INSTANCES, "instances")
        for primitive in primitives[mesh.path]:
            faces = _faces(primitive, arrays)
            triangles += len(transforms) * len(faces)
            check_limit(triangles, MAX_TRIANGLES, "triangles")
            yield _PlacedPrimitive(primitive, faces, transforms, skin)


def _shown_meshes(
    document: GltfObject, nodes: dict[str, _SceneNode], arrays: GltfArrays
) -> Iterator[tuple[GltfObject, Floats, GltfObject | None]]:
    """Each use of a mesh, with its (N, 4, 4) transforms and its skin."""
    if not document.items("scenes"):
        yield from ((mesh, _IDENTITY[None], None) for mesh in document.children("meshes"))
    gpu_instances = 0
    for node, transform, is_visible in nodes.values():
        if "mesh" not in node or not is_visible:
            continue
        skin = node.target("skin", "skins") if "skin" in node else None
        transforms = (transform if skin is None else _IDENTITY)[None]  # a skinned mesh goes where its joints are
        if instancing := node.extension("EXT_mesh_gpu_instancing"):
            transforms = transforms @ _instance_matrices(instancing.child("attributes"), arrays)
            gpu_instances += len(transforms)
            check_limit(gpu_instances, MAX_INSTANCES, "instances")
        transforms = transforms[transforms[:, :3, :3].any(axis=(1, 2))]  # a scale of 0 is the older way to hide
        if len(transforms):
            yield node.target("mesh", "meshes"), transforms, skin


def _instance_matrices(attributes: GltfObject, arrays: GltfArrays) -> Floats:
    pose = [
        arrays.accessor(attributes, key.upper(), f"VEC{len(default)}") if key.upper() in attributes else None
        for key, default in _POSE.items()
    ]
    count, *others = {len(rows) for rows in pose if rows is not None} or {1}
    if others:
        raise BadFile(f"the accessors of its {attributes.path} differ in length")
    check_limit(count, MAX_INSTANCES, "instances")
    filled = [
        np.tile(each, (count, 1)) if rows is None else rows for rows, each in zip(pose, _POSE.values(), strict=True)
    ]
    return _matrices(*(rows.astype(np.float64) for rows in filled))


def _is_surface(primitive: GltfObject, arrays: GltfArrays) -> bool:
    return primitive.integer("mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN) and arrays.has_positions(primitive)


def _faces(primitive: GltfObject, arrays: GltfArrays) -> NDArray[Any]:
    """(N, 3) indices of vertices."""
    if (faces := arrays.draco_faces(primitive)) is not None:
        return faces
    if "indices" in primitive:
        indices = arrays.accessor(primitive, "indices", "SCALAR")[:, 0]
    else:
        indices = np.arange(len(arrays.attribute(primitive, "POSITION", "VEC3")), dtype=np.uint32)
    mode = primitive.integer("mode", _TRIANGLES)
    if mode == _TRIANGLES or len(indices) < 3:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    check_limit(len(indices) - 2, MAX_TRIANGLES, "triangles")
    faces = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
    if mode == _FAN:
        faces[:, 0] = indices[0]
    else:
        faces[1::2] = faces[1::2, ::-1]
    return faces


def _joint_matrices(skin: GltfObject, nodes: dict[str, _SceneNode], arrays: GltfArrays) -> Floats:
    """What each joint does to its vertices. One that is not in the scene leaves them where they are."""
    joints = [nodes.get(joint.path) for joint in skin.targets("joints", "nodes")]
    inverses = np.tile(_IDENTITY, (len(joints), 1, 1))
    if "inverseBindMatrices" in skin:
        inverses = arrays.accessor(skin, "inverseBindMatrices", "MAT4")[: len(joints)].reshape(-1, 4, 4).swapaxes(1, 2)
    if len(inverses) < len(joints):
        raise BadFile(f"its {skin.path} has fewer inverse bind matrices than joints")
    pairs = zip(joints, inverses, strict=True)
    matrices = [_IDENTITY if joint is None else joint.transform @ inverse for joint, inverse in pairs]
    return np.reshape(matrices, (-1, 4, 4))


def _skinned(
    triangles: Floats, faces: NDArray[Any], primitive: GltfObject, joints: Floats, arrays: GltfArrays
) -> Floats:
    """Linear blend skinning. It matters even at rest, since exporters put a skin's scale and axes into its joints."""
    moved = np.zeros_like(triangles)
    total = np.zeros((*faces.shape, 1))
    for number in range(_JOINT_SETS):
        if f"JOINTS_{number}" not in primitive.child("attributes"):
            break
        indices, weights = (arrays.attribute(primitive, f"{name}_{number}", "VEC4") for name in ("JOINTS", "WEIGHTS"))
        check_indices(faces, min(len(indices), len(weights)), "a face uses a vertex")
        for slot in range(4):
            weight = weights[faces, slot, None]
            joint = np.where(weight[..., 0] == 0, 0, indices[faces, slot])
            check_indices(joint, len(joints), "a vertex uses a joint")
            moved += weight * (np.einsum("tcij,tcj->tci", joints[joint, :3, :3], triangles) + joints[joint, :3, 3])
            total += weight
    skinned: Floats = np.divide(moved, total, out=triangles, where=total != 0)
    return skinned


def _transformed(triangles: Floats, transforms: Floats) -> Floats:
    """A copy for each transform. Mirrored ones are wound the other way, so that their fronts stay fronts."""
    linear = transforms[:, :3, :3]
    copies: Floats = triangles.reshape(-1, 3) @ linear.swapaxes(1, 2).copy() + transforms[:, None, :3, 3]
    copies = copies.reshape(len(transforms), -1, 3, 3)
    is_mirrored = np.linalg.det(linear) < 0
    copies[is_mirrored] = copies[is_mirrored, :, ::-1]
    return copies.reshape(-1, 3, 3)
