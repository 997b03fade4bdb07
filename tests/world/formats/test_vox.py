"""MagicaVoxel files."""

import itertools
import math

import numpy as np
import pytest

from tests.support.files import file_builders as build
from tests.support.files.file_builders import blocks_of, vox, vox_chunk, vox_group, vox_model, vox_shape, vox_transform
from voxelcollide.world import FormatError

SIZE, VOXELS = (3, 4, 5), [(0, 0, 0, 1), (2, 1, 0, 2), (1, 3, 4, 216)]
MODEL, DOT = vox_model(SIZE, VOXELS), vox_model((1, 1, 1), [(0, 0, 0, 1)])
NAMES = ["vox:ffffff", "vox:ffffcc", "vox:ee0000"]


@pytest.fixture
def load(tmp_path):
    return build.loader(tmp_path)


def rotations():
    for columns, negated in itertools.product(itertools.permutations(range(3)), range(8)):
        matrix = np.zeros((3, 3))
        for row, place in enumerate(columns):
            matrix[row, place] = -1 if negated >> row & 1 else 1
        yield str(columns[0] | columns[1] << 2 | negated << 4), matrix


def test_without_a_scene_the_first_model_is_unshifted_with_default_colors(load):
    world = load(vox(vox_chunk(b"PACK", 2), MODEL, vox_chunk(b"NEW!", 1, 2), DOT))
    assert blocks_of(world) == dict(zip([(0, 0, -1), (2, 0, -2), (1, 4, -4)], NAMES, strict=True))


def test_the_ends_of_the_default_palette(load):
    world = load(vox(vox_model((4, 1, 1), [(x, 0, 0, c) for x, c in enumerate([215, 225, 226, 255])])))
    assert list(blocks_of(world).values()) == ["vox:000033", "vox:110000", "vox:00ee00", "vox:111111"]


def test_colors_become_block_types(load):
    world = load(vox(MODEL, vox_chunk(b"RGBA", bytes([1, 2, 3, 255] * 2 + [9, 8, 7, 255] * 254))))
    assert world.block_counts() == {"vox:010203": 2, "vox:090807": 1}
    assert world.block_type("vox:090807").color == (9, 8, 7, 255)
    assert world.block_type("vox:090807").is_full_cube


def test_every_rotation_inside_another_turns_voxels_about_their_centres(load):
    outer_code, outer = list(rotations())[29]
    chunks, expected = [], {}
    for index, (code, inner) in enumerate(rotations()):
        chunks.append(vox_transform(10 + index, 2, _r=code, _t=f"{9 * index} -3 2"))
        shift = outer @ (9 * index, -3, 2) + (5, -6, 7)
        for (*voxel, _), name in zip(VOXELS, NAMES, strict=True):
            x, y, z = map(math.floor, outer @ inner @ (np.add(voxel, 0.5) - np.floor_divide(SIZE, 2)) + shift)
            expected[x, z, -1 - y] = name
    top = vox_transform(0, 1, _r=outer_code, _t="5 -6 7"), vox_group(1, *range(10, 58)), vox_shape(2, 0)
    assert blocks_of(load(vox(MODEL, *top, *chunks))) == expected


def test_hidden_nodes_hidden_layers_and_later_frames_are_left_out(load):
    nodes = [
        vox_group(0, 1, 2, 3),
        vox_transform(1, 4, hidden=True, _t="10 0 0"),
        vox_transform(2, 4, layer=7, _t="20 0 0"),
        vox_transform(3, 4, layer=8, _t="30 0 0"),
        vox_shape(4, 1, 0),
        vox_chunk(b"LAYR", 7, {"_hidden": "1"}, -1),
        vox_chunk(b"LAYR", 8, {"_hidden": "0"}, -1),
    ]
    assert list(blocks_of(load(vox(MODEL, DOT, *nodes)))) == [(30, 0, -1)]


DOUBLINGS = [vox_group(node, node + 1, node + 1) for node in range(60)]
REFUSALS = {
    "cyclic": vox(DOT, vox_transform(0, 1), vox_group(1, 2), vox_transform(2, 1)),
    "too many instances": vox(DOT, *DOUBLINGS, vox_shape(60, 0)),
    "too many nodes": vox(DOT, *DOUBLINGS, vox_group(60)),
    "levels of nesting": vox(DOT, *[vox_transform(node, node + 1) for node in range(3000)]),
    "node 5, which does not exist": vox(DOT, vox_transform(0, 5)),
    "model -1": vox(DOT, vox_shape(0, -1)),
    "'5' is not a rotation": vox(DOT, vox_transform(0, 1, _r="5"), vox_shape(1, 0)),
    "not three integers": vox(DOT, vox_transform(0, 1, _t="1 2"), vox_shape(1, 0)),
    "beyond": vox(DOT, vox_transform(0, 1, _t="0 0 2000000000"), vox_shape(1, 0)),
    "voxels outside": vox(vox_model((1, 1, 1), VOXELS)),
    "compressed in Teardown's TDCZ": vox(vox_chunk(b"SIZE", 1, 1, 1), vox_chunk(b"TDCZ", 1, 1, 1, b"x")),
    "truncated": vox(MODEL, DOT)[: -len(DOT)],
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_files_are_refused_by_name_and_cause(load, cause):
    with pytest.raises(FormatError, match=rf"bad\.vox: .*{cause}"):
        load(REFUSALS[cause], name="bad.vox")
