"""The states of one block, and which of them fits its neighbours. `World.fill` and `place_block` share these."""
