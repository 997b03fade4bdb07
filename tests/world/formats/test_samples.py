"""Real files, against the counts of other readers. They are not part of the project, so these tests may be skipped."""

import json
from collections import Counter

import numpy as np
import pytest

from tests.support.scenes import BODY, SAMPLES
from voxelcollide._cli.main import main
from voxelcollide.world import load

MANIFESTS = [SAMPLES / name for name in ("manifest.json", "manifest-refused.json")] if SAMPLES.is_dir() else []
ENTRIES = [entry for manifest in MANIFESTS for entry in json.loads(manifest.read_text())["files"]]


@pytest.mark.slow
@pytest.mark.skipif(not ENTRIES, reason="the sample files are absent")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("entry", ENTRIES, ids=[entry["file"] for entry in ENTRIES])
def test_a_sample_matches_its_manifest_survives_saving_and_can_be_walked(entry, tmp_path, capsys):
    world, expected = load(SAMPLES / entry["file"]), entry["expect"]
    cells, triangles = world.occupied_cells(), world.triangles()
    if "blocks" in expected:
        assert len(cells) == expected["blocks"]
        if "cell_sum" in expected:
            assert cells.sum(axis=0).tolist() == expected["cell_sum"]
        kinds = Counter()
        for name, count in world.block_counts().items():
            kinds["minecraft:" + name.partition("[")[0]] += count
        assert all(kinds[name] == count for name, count in expected.get("most_common", []))
    else:
        assert len(triangles) == expected["triangles"]
    if "bounds_in_file" in expected:
        points = (triangles if expected["up"] == "y" else triangles[..., [0, 2, 1]] * (1, -1, 1)).reshape(-1, 3)
        assert np.allclose([points.min(axis=0), points.max(axis=0)], expected["bounds_in_file"], rtol=0, atol=1e-3)
    assert not world.overlaps(BODY.aabb(world.spawn))
    assert world.move(BODY, world.spawn, (0, -0.01, 0)).on_ground

    world.save(tmp_path / "copy.vcw")
    copy, corners = load(tmp_path / "copy.vcw"), (np.floor(world.bounds.min), np.floor(world.bounds.max))
    assert all(map(np.array_equal, copy.get_blocks(*corners), world.get_blocks(*corners)))
    assert (copy.triangles().tobytes(), copy.spawn) == (triangles.tobytes(), world.spawn)

    assert main(["walk", str(tmp_path / "copy.vcw"), "--walkers", "50", "--ticks", "100", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["in_overlap"] == 0
