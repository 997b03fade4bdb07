"""Saving a player's edits, and rescuing them when that fails."""

from tests.support.playing import start, tap
from voxelcollide.viewer._play.saving import Saver
from voxelcollide.world import World, load


def test_a_world_too_large_to_save_does_not_end_the_game(monkeypatch):
    def refuse(world, path):
        raise ValueError("the world is too large to save")

    monkeypatch.setattr(World, "save", refuse)
    play = start()
    tap(play, "enter")
    assert play.notice == "Not saved: the world is too large to save"


def test_saving_takes_a_new_file_and_keeps_to_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "castle-edited.vcw").write_text("earlier work")
    saver = Saver(start().world, None, "castle-edited")
    assert saver.save() == saver.save() == tmp_path / "castle-edited-2.vcw"
    assert (tmp_path / "castle-edited.vcw").read_text() == "earlier work"
    assert Saver(World(), None, "half-edited-barn").save().name == "half-edited-barn-edited.vcw"


def test_a_failed_save_is_reported_and_edits_are_rescued(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    play = start(pitch=90, save_path=tmp_path / "removed" / "a.vcw")
    tap(play, "mouse_left", "enter")
    assert play.notice.startswith("Not saved")
    assert play.saver.has_edits
    assert load(play.saver.save_with_fallback()).get_block((0, -1, 0)) == "air"


def test_edits_are_rescued_if_another_file_has_taken_their_place(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    play = start(pitch=90, save_path=tmp_path / "a.vcw")
    tap(play, "mouse_left")
    (tmp_path / "a.vcw").write_text("notes")
    assert load(play.saver.save_with_fallback()).get_block((0, -1, 0)) == "air"
    assert (tmp_path / "a.vcw").read_text() == "notes"
