"""What a save keeps of the file that it replaces, and how it gets onto the disk."""

import errno
import os
import stat
import time

import pytest

from tests.support.files.game_files import VERSION_2, VERSION_3, GameFile
from voxelcollide.world import Entities, World, load, load_game, save_game

posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs owners, and folders that can be opened")
root_only = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def path(tmp_path):
    World().save(tmp_path / "level.vcw")
    return tmp_path / "level.vcw"


def save_marked(path):
    world = World()
    world.spawn = (1, 2, 3)
    world.save(path)


def is_marked(path):
    assert list(path.parent.iterdir()) == [path]
    return load(path).spawn == (1, 2, 3)


def game(path, entity_count, data):
    entities = Entities(World())
    for x in range(entity_count):
        entities.create((x, 0, 0))
    save_game(path, entities.world, entities=entities, data=data)
    return path.read_bytes()


GAMES = {
    "entities": lambda path: game(path, 1, None),
    "data": lambda path: game(path, 0, {"gold": 99}),
    "data that is false": lambda path: game(path, 0, 0),
    "version 2": lambda _: VERSION_2.read_bytes(),
    "version 3": lambda _: VERSION_3.read_bytes(),
    "without its checksum": lambda path: game(path, 1, None)[:-8],
    "a later version": lambda path: path.read_bytes()[:8] + bytes([99, 0, 0, 0]) + b"unknown",
}


@pytest.mark.parametrize("kind", GAMES)
def test_a_world_does_not_replace_a_saved_game(path, kind):
    path.write_bytes(old := GAMES[kind](path))
    with pytest.raises(ValueError, match=r"level\.vcw.*`save_game`"):
        save_marked(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [old]
    save_game(path, World(), data="new")
    assert load_game(path).data == "new"


def test_a_world_replaces_a_game_that_has_nothing_to_lose(path):
    assert "entities" in GameFile(game(path, 0, None)).index
    save_marked(path)
    assert is_marked(path)


@root_only
@pytest.mark.parametrize("may_give_away", [True, False])
def test_the_owner_and_the_group_are_kept_where_allowed(path, monkeypatch, may_give_away):
    def chown_as_a_user(file, owner, group, chown=os.chown, **options):
        if owner != -1:
            raise PermissionError(errno.EPERM, "Operation not permitted")
        chown(file, owner, group, **options)

    os.chown(path, 1234, 5678)
    path.chmod(0o660)
    if not may_give_away:
        monkeypatch.setattr(os, "chown", chown_as_a_user)
    save_marked(path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234 if may_give_away else 0, 5678, 0o660)
    assert is_marked(path)


@posix_only
def test_the_file_is_flushed_before_the_rename_and_its_folder_after(path, monkeypatch, tmp_path_factory):
    link = tmp_path_factory.mktemp("elsewhere") / "link.vcw"
    link.symlink_to(path)
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append((os.fstat(file).st_ino, load(path).spawn)))
    save_marked(link)
    assert flushed == [(path.stat().st_ino, None), (path.parent.stat().st_ino, (1, 2, 3))]


@posix_only
def test_a_folder_that_cannot_be_flushed_is_no_error_but_a_failing_disk_is(path, monkeypatch):
    def fail_on_folders(file):
        if stat.S_ISDIR(os.fstat(file).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail_on_folders)
    code = errno.EINVAL
    save_marked(path)
    assert is_marked(path)
    code = errno.EIO
    with pytest.raises(OSError, match=r"level\.vcw"):
        save_marked(path)


@pytest.mark.parametrize(
    ("winerror", "held_for", "is_saved", "longest_wait"),
    [(5, 0.5, True, 1), (32, 0.5, True, 1), (32, 60, False, 3), (None, 0.001, False, 0)],
)
def test_a_file_that_windows_has_in_use_is_waited_for(path, monkeypatch, winerror, held_for, is_saved, longest_wait):
    def replace_unless_held(source, target, replace=os.replace):
        if sum(pauses) < held_for:
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = winerror
            raise error
        replace(source, target)

    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setattr(os, "replace", replace_unless_held)
    if is_saved:
        save_marked(path)
    else:
        with pytest.raises(PermissionError, match=r"level\.vcw"):
            save_marked(path)
    assert is_marked(path) == is_saved
    assert sum(pauses) <= longest_wait
