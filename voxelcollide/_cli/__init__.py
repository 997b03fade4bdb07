"""The `voxelcollide` command. It sits above everything else."""
