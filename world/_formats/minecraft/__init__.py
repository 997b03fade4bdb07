"""The files of Minecraft's Java Edition and of its editors."""
