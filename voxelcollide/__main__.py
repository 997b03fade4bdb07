"""`python -m voxelcollide` runs the command line."""

from voxelcollide.viewer._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
