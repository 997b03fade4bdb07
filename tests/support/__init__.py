"""What the tests share: scenes, referees, file builders and rigs."""
