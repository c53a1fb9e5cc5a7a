"""The cache of compiled kernels is disposable, and does not grow for ever."""

import os
import time

import pytest

from rlcore.kernel import cache as kernel_cache
from rlcore.kernel import kernel


def successor(number):
    return number + 1


def loads_from_cache():
    """Run the kernel as a new process would, and say whether it was loaded or compiled."""
    compiled = kernel(successor)
    assert compiled(1) == 2
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "CACHE_FOLDER", tmp_path / "kernels")
    return tmp_path / "kernels"


DAMAGE = {
    "emptied": lambda _: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "partly zeroed": lambda data: data[:150] + bytes(40) + data[190:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_named_and_rebuilt(cache, caplog, suffix, damage):
    assert not loads_from_cache()
    [file] = cache.glob(f"*/*.{suffix}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert not loads_from_cache()
    assert str(file.parent) in caplog.text
    assert loads_from_cache()


def test_kernels_run_when_the_cache_cannot_be_written(cache, caplog):
    cache.write_text("a file in the folder's place")
    assert not loads_from_cache()
    assert f"Cannot keep compiled code in {cache}" in caplog.text


def make_older(folder, days):
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder, (time.time() - days * 86_400,) * 2)


def test_only_folders_that_were_unused_for_a_month_are_removed(cache):
    for name, days in {"a" * 12: 31, "b" * 12: 29, "not a digest": 31}.items():
        make_older(cache / name, days)
    assert not loads_from_cache()
    assert not (cache / ("a" * 12)).exists()
    assert (cache / ("b" * 12)).exists()
    assert (cache / "not a digest").exists()


def test_loading_a_kernel_counts_as_using_its_folder(cache):
    loads_from_cache()
    [folder] = cache.iterdir()
    make_older(folder, 31)
    assert loads_from_cache()
    assert folder.stat().st_mtime > time.time() - 3600
