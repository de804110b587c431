"""`--root` against each tree's own loader, started inside that tree."""

from __future__ import annotations

import os
import shutil

import pytest

from graphs.code import AARCH64, X86_64
from graphs.elf import Import
from harness.machine import PLAIN_ENV, fresh_folder
from harness.product import ask, loaded_paths, titles, with_severity
from harness.trees import Tree, glibc_tree, musl_tree

APP, NAME = "/opt/app/bin/app", "libwork.so.1"
CACHE_FORMATS = ("old", "compat", "new")


@pytest.fixture(params=["2.17", "aarch64", "musl"])
def tree(request, folder) -> Tree:
    return musl_tree(folder) if request.param == "musl" else glibc_tree(folder, request.param)


@pytest.fixture(params=["2.17", "2.34", "aarch64"])
def cached_tree(request, folder) -> Tree:
    return glibc_tree(folder, request.param)


def check(tree: Tree, loads: bool, env: dict[str, str] | None = None, host_env: dict[str, str] | None = None) -> None:
    truth = tree.loaded_files(APP, env or {})
    assert (truth is not None) == loads, "the real loader does not do what this test expects"
    settings = [word for name, value in (env or {}).items() for word in ("--env", f"{name}={value}")]
    report = ask("explain", "--root", tree.root, *settings, APP, env=PLAIN_ENV | (host_env or {}))
    assert report["verdict"] == ("ok" if loads else "fails"), titles(report)
    if loads:
        assert not with_severity(report, "warning"), titles(report)
        assert [tree.resolve(path) for path in loaded_paths(report)] == [tree.resolve(path) for path in truth]


def test_a_library_in_a_default_folder(tree):
    tree.add_program(APP, NAME)
    tree.add_library(f"{tree.default_folder}/{NAME}")
    check(tree, loads=True)


def test_a_library_in_a_folder_that_nothing_names(tree):
    tree.add_program(APP, NAME)
    tree.add_library(f"/opt/kit/{NAME}")
    check(tree, loads=False)
    check(tree, loads=True, env={"LD_LIBRARY_PATH": "/opt/kit"})


def test_a_registered_folder(tree):
    tree.add_program(APP, NAME)
    tree.add_library(f"/opt/kit/{NAME}")
    tree.register("/opt/kit")
    check(tree, loads=True)


def test_origin_is_a_path_of_the_tree(tree):
    tree.add_program(APP, NAME, runpath=["$ORIGIN/../lib"])
    tree.add_library(f"/opt/app/lib/{NAME}")
    check(tree, loads=True)


def test_an_old_copy_lacks_a_symbol(tree):
    tree.add_program(APP, NAME, rpath=["/opt/old", "/opt/kit"])
    tree.add_library(f"/opt/old/{NAME}", defines=("rest",))
    tree.add_library(f"/opt/kit/{NAME}")
    check(tree, loads=False)


@pytest.mark.parametrize("target", ["/store/libwork.so.1.2", "../" * 12 + "store/libwork.so.1.2"])
def test_symlinks_resolve_inside_the_tree(tree, target):
    tree.add_program(APP, NAME)
    tree.add_library("/store/libwork.so.1.2", soname=NAME)
    tree.at(f"{tree.default_folder}/{NAME}").symlink_to(target)
    check(tree, loads=True)


def test_dots_above_the_root_stay_at_the_root(tree):
    tree.add_program(APP, NAME, runpath=["$ORIGIN/" + "../" * 12 + "store"])
    tree.add_library(f"/store/{NAME}")
    check(tree, loads=True)


def test_dots_after_a_symlinked_folder_leave_its_target(tree):
    tree.add_program(APP, NAME, runpath=["/current/../lib"])
    tree.add_library(f"/releases/2/lib/{NAME}")
    tree.at("/releases/2/bin").mkdir()
    tree.at("/current").symlink_to("/releases/2/bin")
    check(tree, loads=True)


@pytest.mark.parametrize("way_out", ["absolute symlink", "relative symlink", "run path", "dots", "host variable"])
def test_a_library_outside_the_tree_does_not_count(tree, way_out):
    with fresh_folder("outside-") as outside:
        tree.add_library(f"/{NAME}")
        shutil.move(tree.at(f"/{NAME}"), outside / NAME)
        link = tree.at(f"{tree.default_folder}/{NAME}")
        if way_out.endswith("symlink"):
            link.symlink_to(outside / NAME if "absolute" in way_out else os.path.relpath(outside / NAME, link.parent))
        run_paths = {"run path": [str(outside)], "dots": [f"/../{outside.name}"]}
        tree.add_program(APP, NAME, runpath=run_paths.get(way_out))
        check(tree, loads=False, host_env={"LD_LIBRARY_PATH": str(outside)} if way_out == "host variable" else {})


def test_the_hosts_variables_do_not_count(tree):
    tree.add_program(APP, NAME)
    tree.add_library(f"/opt/kit/{NAME}")
    check(tree, loads=False, host_env={"LD_LIBRARY_PATH": "/opt/kit"})


def test_the_hosts_interpreter_does_not_count(tree):
    tree.add_program(APP, NAME)
    tree.add_library(f"{tree.default_folder}/{NAME}")
    tree.at(tree.interpreter).unlink()
    check(tree, loads=False)


@pytest.mark.parametrize("cache_format", CACHE_FORMATS)
def test_the_cache_picks_the_first_configured_folder(cached_tree, cache_format):
    cached_tree.add_program(APP, NAME)
    for path in (f"/opt/b/{NAME}", f"/opt/a/{NAME}", "/opt/a/libwork.so.10", "/opt/a/libwork.so.2", f"/lib64/{NAME}"):
        cached_tree.add_library(path)
    cached_tree.register("/opt/b", "/opt/a", cache_format=cache_format)
    check(cached_tree, loads=True)


@pytest.mark.parametrize("cache_format", CACHE_FORMATS)
def test_a_stale_cache_entry_hides_the_next_one(cached_tree, cache_format):
    cached_tree.add_program(APP, NAME)
    cached_tree.add_library(f"/opt/a/{NAME}")
    cached_tree.add_library(f"/opt/b/{NAME}")
    cached_tree.register("/opt/a", "/opt/b", cache_format=cache_format)
    cached_tree.at(f"/opt/a/{NAME}").unlink()
    check(cached_tree, loads=False)


def test_a_configured_folder_counts_only_through_the_cache(cached_tree):
    cached_tree.add_program(APP, NAME)
    cached_tree.at("/opt/kit").mkdir()
    cached_tree.register("/opt/kit")
    cached_tree.add_library(f"/opt/kit/{NAME}")
    check(cached_tree, loads=False)


def test_a_copy_for_another_processor_is_skipped(cached_tree):
    cached_tree.add_program(APP, NAME, rpath=["/opt/other", "/opt/kit"])
    cached_tree.add_library(f"/opt/other/{NAME}", processor=AARCH64 if cached_tree.processor == X86_64 else X86_64)
    cached_tree.add_library(f"/opt/kit/{NAME}")
    check(cached_tree, loads=True)


def test_the_trees_glibc_decides_which_versions_exist(cached_tree):
    cached_tree.add_program(APP, NAME)
    needs_new_glibc = [Import("arc4random", "GLIBC_2.36", "libc.so.6")]
    cached_tree.add_library(f"/lib64/{NAME}", needed=["libc.so.6"], imports=needs_new_glibc)
    check(cached_tree, loads=False)


def test_the_trees_preload_file_counts(cached_tree):
    cached_tree.add_program(APP, NAME)
    cached_tree.add_library(f"/lib64/{NAME}", defines=("rest",))
    cached_tree.add_library("/opt/kit/libshim.so")
    cached_tree.at("/etc/ld.so.preload").write_text("# a shim\n/opt/kit/libshim.so\n")
    check(cached_tree, loads=True)
