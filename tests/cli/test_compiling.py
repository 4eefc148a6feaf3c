import pytest
from numba.core import event

from keenfit.cli.compiling import compile_notice


@pytest.mark.parametrize(("folder", "words"), [("new", "happens once"), ("file", "KEENFIT_CACHE")])
def test_the_notice_comes_once_and_promises_only_what_the_cache_can_keep(
    tmp_path, monkeypatch, capsys, folder, words
):
    (tmp_path / "file").touch()  # nobody can make a folder under a file, not even root
    monkeypatch.setenv("KEENFIT_CACHE", str(tmp_path / folder / "cache"))
    with compile_notice():
        for _ in range(2):
            with event.trigger_event("numba:compile"):
                pass
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("Compiling") and words in line
