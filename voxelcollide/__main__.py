"""`python -m voxelcollide` runs the command line."""

from voxelcollide._cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
