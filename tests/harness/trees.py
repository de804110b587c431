"""Small root file systems with a real loader of their own, and a way to start a program inside one."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from graphs.code import AARCH64, LISTER_IMPORTS, X86_64, Processor
from graphs.elf import DF_1_PIE, Elf, Export, Import
from harness.loaders import find_loader, sysroot
from harness.machine import Unavailable, can_use_bwrap, program, run
from harness.trace import read_trace


@dataclass
class Tree:
    root: Path
    interpreter: str
    libc: list[str]
    default_folder: str
    processor: Processor = X86_64
    ldconfig: Path | None = None

    def at(self, path: str) -> Path:
        """Where a path of the tree is on this machine. Its folder is made."""
        found = self.root / path.lstrip("/")
        found.parent.mkdir(parents=True, exist_ok=True)
        return found

    def add_library(self, path: str, defines: tuple[str, ...] = ("work",), **fields) -> None:
        fields = {"soname": os.path.basename(path), "processor": self.processor} | fields
        self.at(path).write_bytes(Elf(exports=[Export(name) for name in defines], **fields).to_bytes())

    def add_program(self, path: str, needs: str, **fields) -> None:
        """A program that needs the function `work` of one library."""
        calls = [*(LISTER_IMPORTS if self.processor == X86_64 else ()), "work"]
        elf = Elf(interpreter=self.interpreter, needed=[needs, *self.libc], imports=[Import(name) for name in calls])
        vars(elf).update(fields, processor=self.processor, flags_1=DF_1_PIE)
        self.at(path).write_bytes(elf.to_bytes())
        self.at(path).chmod(0o755)

    def emulator(self) -> list[str]:
        return [program("qemu-aarch64-static")] if self.processor == AARCH64 else []

    def register(self, *folders: str, cache_format: str = "new") -> None:
        """Makes libraries in these folders known to the whole system, in the way of this tree's C library."""
        if not self.ldconfig:
            self.at("/etc/ld-musl-x86_64.path").write_text("\n".join([*folders, self.default_folder]))
            return
        self.at("/etc/ld.so.conf").write_text("".join(f"{folder}\n" for folder in folders))
        done = run([*self.emulator(), self.ldconfig, "-r", self.root, "-c", cache_format])
        assert done.returncode == 0, done.stderr

    def execute(self, path: str, env: dict[str, str]) -> subprocess.CompletedProcess[str]:
        command = [path]
        if emulator := self.emulator():
            shutil.copy(emulator[0], self.at("/qemu"))
            command = ["/qemu", path]
        if can_use_bwrap():  # /proc gives the program its $ORIGIN.
            settings = [word for pair in env.items() for word in ("--setenv", *pair)]
            mounts = ["--bind", self.root, "/", "--ro-bind", "/proc", "/proc", "--chdir", "/"]
            return run([program("bwrap"), "--unshare-user", *mounts, *settings, *command])
        raise Unavailable("needs bwrap and user namespaces, to start a program inside another root")

    def loaded_files(self, path: str, env: dict[str, str]) -> list[str] | None:
        """What the tree's own loader loads for the program, in order. None if the program does not start."""
        done = self.execute(path, env | {"LD_BIND_NOW": "1"})
        if done.returncode != 0:
            return None
        if self.processor == X86_64:
            return [path, *(line for line in done.stdout.splitlines()[1:] if "/" in line)]
        return [path, *read_trace(self.execute(path, env | {"LD_TRACE_LOADED_OBJECTS": "1"})).files]

    def resolve(self, path: str) -> str:
        """The real path, as a process inside the tree sees it."""
        done: list[str] = []
        left = path.split("/")
        while left:
            part = left.pop(0)
            here = self.root.joinpath(*done, part)
            if part == "..":
                done = done[:-1]
            elif part not in ("", ".") and here.is_symlink():
                target = os.readlink(here)
                done, left = [] if target.startswith("/") else done, target.split("/") + left
            elif part not in ("", "."):
                done.append(part)
        return "/" + "/".join(done)


def glibc_tree(root: Path, release: str) -> Tree:
    source, arm = sysroot(release), release == "aarch64"
    interpreter = "/lib/ld-linux-aarch64.so.1" if arm else "/lib64/ld-linux-x86-64.so.2"
    tree = Tree(root, interpreter, ["libdl.so.2", "libc.so.6"], "/lib64", AARCH64 if arm else X86_64)
    tree.ldconfig = next(path for path in (source / "sbin/ldconfig", source / "usr/sbin/ldconfig") if path.exists())
    for name in tree.libc:
        shutil.copy(source / "lib64" / name, tree.at(f"/lib64/{name}"))
    # As in a distribution, the interpreter's name is an absolute symlink. On this machine it leads elsewhere.
    shutil.copy(source / "lib64" / os.path.basename(interpreter), tree.at("/usr/lib/glibc/ld.so"))
    tree.at(interpreter).symlink_to("/usr/lib/glibc/ld.so")
    return tree


def musl_tree(root: Path) -> Tree:
    interpreter = find_loader("musl").interpreter
    tree = Tree(root, interpreter, ["libc.musl-x86_64.so.1"], "/usr/lib")
    shutil.copy(interpreter, tree.at(interpreter))
    return tree
