"""How the kernels run in this test process."""

import os

INTERPRETED = os.environ.get("VOXELCOLLIDE_KERNELS") == "python"
CHECKED = os.environ.get("VOXELCOLLIDE_KERNELS") == "checked"
