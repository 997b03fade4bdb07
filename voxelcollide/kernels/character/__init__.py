"""One tick of a player, by the rules of Minecraft Java 1.21.11. docs/character.md lists what is modelled."""
