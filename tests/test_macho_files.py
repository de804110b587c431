"""Mach-O files that are damaged, and Mach-O files that `ldcuda fix` edits. Apple's own tools judge the edits."""

import hashlib
import random
import re
import struct

import pytest

from harness.apple import compile_c, link_command, must, put, recorded_libraries, tool
from harness.cases import build, diagnose
from harness.machine import CHECKOUT, fresh_folder
from harness.product import ask, ldcuda, proven_fixes, titles, with_severity

SOURCE = "int bar(); int foo(){return bar();} int food(){return 1;}"


@pytest.fixture(scope="module")
def files():
    with fresh_folder("macho-") as folder:
        made = {}
        for arch in ("x86_64", "arm64"):
            link = [*link_command(folder / "sdk", arch), "-dylib", compile_c(folder / "a.o", SOURCE, arch)]
            link += ["-U", "_bar", "-install_name", "@rpath/libfoo.dylib", "-rpath", "/old", "-headerpad", "100"]
            must([*link, "-o", folder / arch])
            must([*link, "-no_adhoc_codesign", "-o", folder / f"unsigned-{arch}"])
        must([tool("lipo"), "-create", folder / "x86_64", folder / "arm64", "-output", folder / "universal"])
        for name in ("x86_64", "arm64", "unsigned-arm64", "universal"):
            made[name] = (folder / name).read_bytes()
        yield made


def spliced(data, at, new):
    return data[:at] + new + data[at + len(new) :]


def with_cyclic_trie(data):
    (trie,) = struct.unpack_from("<I", data, data.index(struct.pack("<II", 0x80000022, 48)) + 40)
    return spliced(data, data.index(b"\0", trie + 2) + 1, b"\0")


DAMAGE = {
    "Java class": lambda files: b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(200),
    "overlaps": lambda files: spliced(files["universal"], 36, files["universal"][16:20]),
    "holds code for": lambda files: spliced(files["universal"], 12, b"\0\0\0\x08"),
    "cycle": lambda files: with_cyclic_trie(files["x86_64"]),
    "cut short": lambda files: files["x86_64"][:-40],
    "slice ends beyond": lambda files: files["universal"][:20000],
    "inside its load commands": lambda files: files["arm64"][:100],
    "shorter than its own header": lambda files: spliced(files["arm64"], 36, bytes(4)),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_a_damaged_file_gets_one_clear_error(files, folder, words):
    errors = with_severity(ask("explain", put(folder / "libfoo.dylib", DAMAGE[words](files))), "error")
    assert len(errors) == 1
    assert words in errors[0]["title"]
    assert errors[0]["fixes"]


def test_no_changed_byte_crashes_the_readers(files, folder):
    chance = random.Random(1)
    paths = []
    for number in range(300):
        data = files[chance.choice(sorted(files))]
        for _ in range(3):
            at = chance.choice([chance.randrange(4, 900), len(data) - chance.randrange(1, 700)])
            data = spliced(data, at, bytes([chance.choice([0, 1, 0x7F, 0x80, 0xFF])]))
        paths.append(put(folder / f"lib{number}.dylib", data))
    assert {each["verdict"] for each in ask("explain", *paths)["files"]} >= {"ok", "fails"}


def pages_have_their_hashes(data):
    directory = data.rindex(b"\xfa\xde\x0c\x02")
    hashes, _, _, pages, limit = struct.unpack_from(">5I", data, directory + 16)
    size = 1 << data[directory + 39]
    wanted = b"".join(hashlib.sha256(data[:limit][at : at + size]).digest() for at in range(0, limit, size))
    return len(wanted) == 32 * pages and data[directory + hashes :].startswith(wanted)


def slice_of(path, arch):
    thin = path.with_name("thin")
    must([tool("lipo"), path, "-thin", arch, "-output", thin])
    return thin.read_bytes()


def load_commands(path, arch):
    return re.sub(r"time stamp.*|.*:\n|.*(size|datasize) \w+\n", "", must([tool("otool"), "-arch", arch, "-l", path]))


@pytest.mark.parametrize("name", ["x86_64", "arm64", "universal"])
def test_an_edit_is_what_install_name_tool_makes(files, folder, name):
    ours, theirs = put(folder / "a/libfoo.dylib", files[name]), put(folder / "b/libfoo.dylib", files[name])
    system, other = "/usr/lib/libSystem.B.dylib", "/opt/a longer name/libSystem.dylib"
    flags = ["--delete-rpath", "/old", "--add-rpath", "@loader_path/../lib", "--set-install-name", "/x/libfoo.dylib"]
    done = ldcuda("fix", "--yes", *flags, "--replace-needed", f"{system}={other}", ours)
    assert done.returncode == 0, done.stderr
    assert "signed again" not in done.stdout
    for flags in (["-delete_rpath", "/old"], ["-add_rpath", "@loader_path/../lib"], ["-id", "/x/libfoo.dylib"]):
        must([tool("install_name_tool"), *flags, theirs])
    must([tool("install_name_tool"), "-change", system, other, theirs])
    # This build of the tool also signs the unsigned slice of a universal file.
    arch = "x86_64" if name == "x86_64" else "arm64"
    assert load_commands(ours, arch) == load_commands(theirs, arch)
    assert recorded_libraries([ours], "x86_64" if name == "universal" else arch) == {ours: [other]}
    if name != "x86_64":
        assert pages_have_their_hashes(slice_of(ours, "arm64") if name == "universal" else ours.read_bytes())
    assert ldcuda("fix", "--yes", "--undo", ours).returncode == 0
    assert ours.read_bytes() == files[name]


@pytest.mark.parametrize("name", ["unsigned-arm64", "universal"])
def test_a_new_signature_covers_every_page(files, folder, name):
    path = put(folder / "libfoo.dylib", files[name])
    assert ldcuda("fix", "--yes", "--sign", path).returncode == 0
    must([tool("llvm-objdump"), "--macho", "--arch=all", "--private-headers", path])
    slices = [slice_of(path, arch) for arch in ("x86_64", "arm64")] if name == "universal" else [path.read_bytes()]
    assert all(map(pages_have_their_hashes, slices))


def test_fix_says_when_a_file_must_be_signed_again(files, folder):
    with_identity = spliced(files["arm64"], files["arm64"].rindex(b"\xfa\xde\x0c\x02") + 12, bytes(4))
    path = put(folder / "libfoo.dylib", with_identity)
    assert "must be signed again" in ldcuda("fix", "--yes", "--add-rpath", "/new", path).stdout
    assert ask("explain", path)["findings"][0]["rule"] == "code-signature-invalid"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--add-rpath", "/" + "x" * 20000], "-headerpad_max_install_names"),
        (["--delete-rpath", "/none"], "no LC_RPATH /none"),
        (["--replace-needed", "a=b"], "does not need a"),
        (["--set-runpath", "/x"], "--add-rpath"),
    ],
    ids=["full", "delete", "change", "elf"],
)
def test_an_edit_that_cannot_be_made_changes_nothing(files, folder, flags, words):
    path = put(folder / "libfoo.dylib", files["universal"])
    done = ldcuda("fix", "--yes", *flags, path)
    assert done.returncode == 2
    assert words in done.stderr
    assert path.read_bytes() == files["universal"]


@pytest.mark.parametrize("apples_tools", [False, True])
@pytest.mark.parametrize(
    "name", ["rpath-of-the-build-machine", "origin-in-rpath", "bare-install-name", "duplicate-rpath"]
)
def test_a_proven_fix_really_edits_the_tree(folder, name, apples_tools):
    case = build(CHECKOUT / f"fixtures/cases/macho/{name}.sh", folder)
    if apples_tools:
        # This build of install_name_tool signs again by itself.
        put(folder / "bin/codesign", "#!/bin/sh\n")
        (folder / "bin/install_name_tool").symlink_to(tool("install_name_tool"))
        case.env["PATH"] = f"{folder}/bin:{case.env['PATH']}"
    shell = proven_fixes(diagnose(case)["findings"][0])[0]["shell"]
    assert shell.startswith("install_name_tool") == apples_tools
    assert ("codesign --force --sign -" in shell) == (apples_tools and case.env.get("ARCH") == "arm64")
    done = case.shell(shell)
    assert done.returncode == 0, done.stderr
    assert not titles(diagnose(case))
