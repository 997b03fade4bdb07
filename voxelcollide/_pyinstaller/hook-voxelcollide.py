"""What PyInstaller cannot see by reading imports: the tables of Minecraft's blocks."""

from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files

import voxelcollide

if not Path(voxelcollide.__file__).with_name("world").is_dir():
    raise SystemExit("An editable install of voxelcollide cannot be frozen. Install it without `pip install`'s -e.")

datas = collect_data_files("voxelcollide", excludes=["py.typed"])
