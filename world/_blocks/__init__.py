"""Block types, block states, and the blocks of Minecraft."""
