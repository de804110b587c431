"""Makes a random graph from a seed.

It arranges libraries that should find each other, in all the ways that people do, and then disturbs them. It holds no
model of a loader: whether the result loads is for the real one to say. The odds are set so that about half do.
"""

from __future__ import annotations

import os
import random
import string
from pathlib import Path

from graphs.code import LISTER_IMPORTS
from graphs.copies import OTHER_RELEASES, SOUND, SPOILT_ENTRIES, SPOILT_FILES
from graphs.elf import DF_1_NODEFLIB, DF_1_PIE, ET_DYN, ET_EXEC, Elf, Export, Import
from graphs.graph import Graph, Library
from harness.loaders import Loader

HOMES = ("lib", "lib2", "vendor/lib", "opt/kit/lib64", "my libs", "bin")
TOKEN_HOME = "multi"
SUBFOLDERS = ("glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v3", "glibc-hwcaps/x86-64-v4", "tls", "x86_64")
SUBFOLDERS += ("tls/x86_64", "haswell", "glibc-hwcaps/power9")
HASH_TABLES = ((".gnu.hash",), (".gnu.hash",), (".hash",), (".hash", ".gnu.hash"))


def generate(seed: int, loader: Loader, folder: Path) -> Graph:
    return Generator(seed, loader, folder).generate()


class Generator:
    def __init__(self, seed: int, loader: Loader, folder: Path) -> None:
        self.random = random.Random(f"{loader.name} {seed}")
        self.loader = loader
        self.graph = Graph(folder, Elf(interpreter=loader.interpreter), folders=[*HOMES, TOKEN_HOME, "work"])
        self.program = Library("app", "app", "bin", self.graph.program)
        self.library_path: list[str] = []
        self.preloads: list[str] = []
        self.homes = self.random.sample(HOMES, self.random.randint(1, 4))
        if self.chance(0.06 if loader.name == "musl" else 0.2):
            self.homes.append(f"{TOKEN_HOME}/{self.random.choice([loader.lib_token, 'x86_64'])}")

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def weighted(self, **weights: float) -> str:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def insert(self, items: list, item: object) -> None:
        items.insert(self.random.randint(0, len(items)), item)

    def generate(self) -> Graph:
        graph = self.graph
        graph.working_folder = self.random.choice([".", ".", "work", self.random.choice(self.homes)])
        graph.folders += self.homes
        self.add_program()
        self.add_libraries()
        self.add_oddities()
        for _ in range(self.random.choice([0, 1, 2, 3, 4, 5, 6])):
            self.add_stray_copy()
        if self.chance(0.45):
            self.disturb_own_copy()
        self.add_noise_to_paths()
        self.set_environment()
        return graph

    # The program and its libraries

    def add_program(self) -> None:
        graph, elf = self.graph, self.graph.program
        elf.needed = list(self.loader.program_needs)
        elf.imports = [Import(name, provider="libc") for name in LISTER_IMPORTS]
        elf.exports = [Export("app_hook")]
        elf.type, elf.flags_1 = self.random.choice([(ET_DYN, DF_1_PIE), (ET_DYN, DF_1_PIE), (ET_EXEC, 0)])
        self.choose_path_tag(elf)
        path = Graph.PROGRAM
        if self.chance(0.15):
            path = "work/app"
            graph.symlinks[path] = f"../{Graph.PROGRAM}"
        graph.started_as = self.name_file(path)

    def choose_path_tag(self, elf: Elf) -> None:
        """An empty list marks the tag that the file will use. Unused marks go in add_noise_to_paths."""
        tag = self.weighted(rpath=5, runpath=5, both=0.6)
        elf.rpath, elf.runpath = ([] if tag != "runpath" else None), ([] if tag != "rpath" else None)

    def new_library(self) -> Library:
        # Names differ from graph to graph, so that a search of the temporary folder finds no other graph's copy.
        stem = "".join(self.random.choices(string.ascii_lowercase, k=7))
        name = f"lib{stem}.so" + self.random.choice(["", ".1", ".1", ".12"])
        soname = {"same": name, "none": "", "other": f"lib{stem}-core.so.3"}[self.weighted(same=17, none=1, other=2)]
        old, new = (f"{stem.upper()}_1.0", f"{stem.upper()}_2.0") if self.chance(0.5) else ("", "")
        exports = [Export(f"{stem}_old", old, weak=self.chance(0.1)), Export(f"{stem}_new", new)]
        exports += [Export(f"{stem}_count", old, data=True), Export(f"{stem}_both", new)]
        exports += [Export(f"{stem}_both", old, hidden=True)] if old else []
        elf = Elf(soname, exports=exports, versions=[old, new] if old else [], weak_needs=self.chance(0.05))
        elf.hash_tables = self.random.choice(HASH_TABLES)
        elf.needed = [self.loader.libc] if self.chance(0.5) else []
        self.choose_path_tag(elf)
        library = Library(stem, name, self.random.choice(self.homes), elf)
        self.graph.libraries.append(library)
        self.graph.copies[f"{library.home}/{name}"] = (self.random.choices(list(SOUND), [7, 2, 1])[0], library)
        return library

    def add_libraries(self) -> None:
        users = [self.program]
        for _ in range(self.random.randint(1, 5)):
            users.append(self.add_library_below(users))
        if self.chance(0.35):
            plugin = self.new_library()
            self.graph.opens = self.name_file(f"{plugin.home}/{plugin.file_name}")
            below_plugin = [plugin]
            for _ in range(self.random.randint(0, 3)):
                below_plugin.append(self.add_library_below(below_plugin))
            if self.chance(0.5):
                self.link(plugin, self.random.choice(users[1:]))
            if self.chance(0.3):
                plugin.elf.imports.append(Import("app_hook", relocation="jump_slot"))
        libraries = self.graph.libraries
        for _ in range(self.random.choice([0, 0, 1, 2]) if len(libraries) > 1 else 0):
            self.link(*self.random.sample(libraries, 2))  # Diamonds and cycles.

    def add_library_below(self, users: list[Library]) -> Library:
        library = self.new_library()
        self.link(self.random.choice(users), library)
        return library

    def link(self, user: Library, library: Library) -> None:
        if any(library.stem in name for name in user.elf.needed):
            return
        name = self.reach(user, library)
        self.insert(user.elf.needed, name)
        # glibc looks for a version's provider under the unexpanded name, so a token there never loads.
        self.import_from(user, library, provider="" if "$" in name else name)

    def import_from(self, user: Library, library: Library, provider: str) -> None:
        with_versions = provider and self.chance(0.85)
        taken = {each.name for each in user.elf.imports}
        for export in library.elf.exports:
            if export.name in taken or not self.chance(0.55):
                continue
            taken.add(export.name)
            relocation = self.weighted(jump_slot=6, glob_dat=3, none=0.5)
            if export.data:
                relocation = "copy" if user is self.program and self.chance(0.7) else "glob_dat"
            version = export.version if with_versions else ""
            weak = relocation != "copy" and self.chance(0.1)
            user.elf.imports.append(Import(export.name, version, provider, export.data, weak, relocation))

    # How one file finds another

    def reach(self, user: Library, library: Library) -> str:
        """Gives `user` some way to `library`, which may not be one that works, and returns the name to ask for."""
        way = self.weighted(own=12, program=2.5, environment=4, slash=1.2, soname=0.15, none=0.6)
        path = f"{library.home}/{library.file_name}"
        if way == "slash":
            from_origin = f"$ORIGIN/{os.path.relpath(path, user.home)}"
            return from_origin if self.chance(0.25) else self.name_file(path)
        if way == "environment":
            self.insert(self.library_path, self.name_folder(library.home, self.program, tokens=self.chance(0.3)))
        elif way != "none":
            holder = self.program if way == "program" else user
            for search_path in (holder.elf.rpath, holder.elf.runpath):
                if search_path is not None and (
                    holder.elf.rpath is None or holder.elf.runpath is None or self.chance(0.8)
                ):
                    self.insert(search_path, self.name_folder(library.home, holder, tokens=True))
        return library.elf.soname if way == "soname" and library.elf.soname else library.file_name

    def name_file(self, path: str) -> str:
        relative = f"./{os.path.relpath(path, self.graph.working_folder)}"
        return relative if self.chance(0.4) else f"{self.graph.folder}/{path}"

    def name_folder(self, folder: str, holder: Library, tokens: bool) -> str:
        graph = self.graph
        if tokens and folder.startswith(TOKEN_HOME + "/") and self.chance(0.8):
            token = "PLATFORM" if folder == f"{TOKEN_HOME}/x86_64" else "LIB"
            return f"{graph.folder}/{TOKEN_HOME}/" + self.random.choice([f"${token}", f"${{{token}}}"])
        style = self.weighted(absolute=5, origin=5 * tokens, relative=1.5, symlink=0.7, detour=0.5)
        if style == "origin":
            text = f"{self.random.choice(['$ORIGIN', '${ORIGIN}'])}/{os.path.relpath(folder, holder.home)}"
            text = text.removesuffix("/.")
        elif style == "relative":
            text = os.path.relpath(folder, graph.working_folder)
            if text == "." and self.chance(0.6):
                return ""
        elif style == "symlink":
            link = f"work/to-{folder.replace('/', '-')}"
            graph.symlinks[link] = f"../{folder}"
            text = f"{graph.folder}/{link}"
        else:
            text = f"{graph.folder}/{'work/..//' if style == 'detour' else ''}{folder}"
        return text + "/" * self.chance(0.1)

    # Disturbances

    def add_oddities(self) -> None:
        libraries = list(self.graph.libraries)
        anyone = [self.program, *libraries]
        if self.chance(0.1):
            self.add_filter(self.random.choice(libraries))
        if self.chance(0.15):
            self.add_preload()
        if self.chance(0.1):  # Underlinking: it works only if someone else brings the library into scope.
            self.import_from(*self.random.sample(libraries, 2) if len(libraries) > 1 else anyone, provider="")
        if self.chance(0.2):
            self.random.choice(anyone).elf.imports.append(Import("optional_feature", weak=True))
        if self.chance(0.02):
            self.random.choice(libraries).elf.imports.append(Import("never_defined", relocation="jump_slot"))
            self.graph.needs_undefined_symbol = True
        if self.chance(0.1):
            self.random.choice(libraries).elf.flags_1 |= DF_1_NODEFLIB
        if self.chance(0.1) and self.loader.name == "host":  # Found only through the cache or a default folder.
            self.insert(self.random.choice(anyone).elf.needed, "libm.so.6")

    def add_filter(self, library: Library) -> None:
        target = self.new_library()
        library.elf.filters.append((self.random.choice(["FILTER", "AUXILIARY"]), self.reach(library, target)))
        target.elf.exports.append(Export(f"{library.stem}_new"))

    def add_preload(self) -> None:
        others = list(self.graph.libraries)
        library = self.random.choice(others) if self.chance(0.5) else self.new_library()
        if library not in others:
            library.elf.needed = []  # A preload also goes into the shell's own programs, whatever their C library.
            library.elf.exports.append(Export(f"{self.random.choice(others).stem}_new"))
        path = self.name_file(f"{library.home}/{library.file_name}")
        self.preloads.append(library.file_name if self.chance(0.3) else path)
        if self.chance(0.2):
            self.insert(self.preloads, f"{self.graph.folder}/libgone.so")

    def faulty_kind(self) -> str:
        kinds = self.random.choices([OTHER_RELEASES, SPOILT_FILES, SPOILT_ENTRIES], [5, 4, 2])[0]
        kind = self.random.choice(list(kinds))
        # musl never reads the mark and loads such a file. ldcuda believes the mark, and calls the file damaged.
        return "big-endian" if kind == "wrong byte order mark" and self.loader.name == "musl" else kind

    def add_stray_copy(self) -> None:
        """Another copy, often put where it will be met before the library's own."""
        library = self.random.choice(self.graph.libraries)
        folder = self.random.choice([*self.homes, *HOMES])
        if self.chance(0.75):
            holder = self.random.choice([self.program, self.program, *self.graph.libraries])
            lists = [each for each in (holder.elf.rpath, holder.elf.runpath, self.library_path) if each is not None]
            self.random.choice(lists).insert(0, self.name_folder(folder, holder, tokens=False))
        if self.chance(0.25):
            folder += f"/{self.random.choice(SUBFOLDERS)}"
        kind = "sound" if self.chance(0.25) else self.faulty_kind()
        self.graph.copies.setdefault(f"{folder}/{library.file_name}", (kind, library))

    def disturb_own_copy(self) -> None:
        """The library's own copy is replaced or gone. Mostly a sound one lies somewhere else."""
        copies, library = self.graph.copies, self.random.choice(self.graph.libraries)
        path = f"{library.home}/{library.file_name}"
        if self.graph.opens.endswith(library.file_name):
            return  # The target itself is the business of the tests for bad input.
        del copies[path]
        if self.chance(0.6):
            copies[path] = (self.faulty_kind(), library)
        if self.chance(0.75):
            folder = self.random.choice([*HOMES, f"{library.home}/{self.random.choice(SUBFOLDERS)}"])
            copies.setdefault(f"{folder}/{library.file_name}", ("sound", library))

    def useless_element(self) -> str:
        graph = self.graph
        plain_file = os.path.relpath(Graph.PLAIN_FILE, graph.working_folder)
        elements = [f"{graph.folder}/absent", "", ".", plain_file, f"{graph.folder}/{Graph.PLAIN_FILE}", "~/lib"]
        return self.random.choice([*elements, "$HOME/lib", "$ORIGINAL/lib", f"{graph.folder}/work"])

    def add_noise_to_paths(self) -> None:
        for elf in [self.graph.program, *(library.elf for library in self.graph.libraries)]:
            for search_path in (elf.rpath, elf.runpath):
                if search_path is not None and self.chance(0.08):
                    self.insert(search_path, self.useless_element())
            elf.rpath, elf.runpath = elf.rpath or None, elf.runpath or None
        if self.chance(0.2):
            self.insert(self.library_path, self.useless_element())

    def set_environment(self) -> None:
        if self.library_path:
            separator = ";" if self.chance(0.12) else ":"
            self.graph.env["LD_LIBRARY_PATH"] = separator.join(self.library_path)
        if self.preloads:
            self.graph.env["LD_PRELOAD"] = self.random.choice(": ").join(self.preloads)
