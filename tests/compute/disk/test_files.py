import os
import stat

import pytest

from keenfit.compute.disk.files import cache_folder, replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    return path


def write(path):
    with replacing(path) as file:
        file.write(b"new")


def test_the_old_file_stands_until_the_new_one_is_whole(path):
    with replacing(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert list(path.parent.iterdir()) == [path]


def test_an_interrupted_write_leaves_no_trace(path):
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        write(tmp_path / "absent" / "model")
    assert caught.value.filename == str(tmp_path / "absent" / "model")


@posix
def test_permissions_are_kept_or_follow_the_umask(path):
    path.chmod(0o600)
    write(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    new, plain = path.with_name("new"), path.with_name("plain")
    write(new)
    plain.touch()
    assert new.stat().st_mode == plain.stat().st_mode


def test_a_file_that_the_user_may_not_write_is_left_alone(path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda file, _: file != path)  # root may write any
    with pytest.raises(PermissionError, match="model"):
        write(path)
    assert path.read_bytes() == b"old"


@posix
def test_a_link_is_written_through(path):
    link = path.with_name("link")
    link.symlink_to(path)
    write(link)
    assert link.is_symlink()
    assert path.read_bytes() == b"new"


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_the_cache_folder_can_be_chosen(monkeypatch, tmp_path):
    monkeypatch.setenv("KEENFIT_CACHE", str(tmp_path))
    assert cache_folder() == tmp_path
    monkeypatch.setenv("KEENFIT_CACHE", "")
    assert cache_folder().is_absolute()
    assert "keenfit" in cache_folder().parts
