"""Makes a set of objects, archives and shared libraries, and random link lines over it."""

from __future__ import annotations

import random
from dataclasses import dataclass, field
from pathlib import Path

from harness.machine import program, run

SYMBOLS = [f"s{number}" for number in range(12)]
FOLDERS = ["one", "two"]


@dataclass
class Piece:
    """A file that a link line can name."""

    path: str
    defines: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)


def make(folder: Path, *words: str) -> None:
    done = run([program(words[0]), *words[1:]], cwd=folder)
    assert done.returncode == 0, f"{words}: {done.stderr}"


def assemble(folder: Path, rng: random.Random, name: str, defines: list[str], plain: bool = False) -> Piece:
    """Each function returns at once, and has its calls behind that, so a program that loads also runs."""
    piece = Piece(f"{name}.o", set(defines))
    others = [each for each in SYMBOLS if each not in defines]
    text = ['.section .note.GNU-stack,"",@progbits', ".text"]
    for symbol in defines:
        weak = symbol != "main" and rng.random() < 0.15
        text += [f".{'weak' if weak else 'globl'} {symbol}", f".type {symbol},@function"]
        if not plain and symbol != "main" and rng.random() < 0.06:
            text.append(f".hidden {symbol}")
        text += [f"{symbol}:", "xor %eax,%eax", "ret"]
    for symbol in rng.sample(others, rng.choice([1, 2, 2, 3] if "main" in defines else [0, 0, 1, 1, 2])):
        if rng.random() < 0.12:
            text.append(f".weak {symbol}")
        else:
            piece.needs.add(symbol)
        text.append(f"call {symbol}@PLT")
    if not plain and rng.random() < 0.04:
        text += ["movl $own,%eax", ".data", "own: .long 0"]
    (folder / f"{name}.s").write_text("\n".join(text) + "\n")
    make(folder, "as", f"{name}.s", "-o", piece.path)
    return piece


def joined(path: str, members: list[Piece]) -> Piece:
    defines = set().union(*(each.defines for each in members))
    return Piece(path, defines, set().union(*(each.needs for each in members)) - defines)


class World:
    def __init__(self, folder: Path, seed: int):
        self.folder = folder
        self.rng = rng = random.Random(f"world {seed}")
        for name in FOLDERS:
            (folder / name).mkdir()
        self.mains = [assemble(folder, rng, f"main{number}", ["main"]) for number in range(4)]
        self.pieces = [assemble(folder, rng, f"part{number}", [rng.choice(SYMBOLS)]) for number in range(3)]
        self.shared: list[Piece] = []
        symbols = rng.sample(SYMBOLS, len(SYMBOLS))
        for number in range(8):
            own = symbols[number::8]
            for _ in range(rng.choice([1, 1, 2])):  # A second file of one name may shadow the first.
                self.add_library(f"{rng.choice(FOLDERS)}/libp{number}", {*own, *rng.sample(SYMBOLS, rng.randrange(2))})
        self.add_script()

    def add_library(self, stem: str, symbols: set[str]) -> None:
        rng, shared = self.rng, self.rng.random() < 0.55
        path = stem + (".so" if shared else ".a")
        if (self.folder / path).exists():
            return
        prefix = path.replace("/", "-")
        members = [assemble(self.folder, rng, f"{prefix}-{each}", [each], plain=shared) for each in sorted(symbols)]
        piece = joined(path, members)
        if shared:
            self.link_shared(piece, [each.path for each in members])
        else:
            make(
                self.folder, "ar", rng.choices(["rcs", "rcsT", "rcS"], [16, 2, 1])[0], path, *(m.path for m in members)
            )
        self.pieces.append(piece)

    def link_shared(self, piece: Piece, objects: list[str]) -> None:
        rng, name = self.rng, Path(piece.path).name
        soname = rng.choices([f"{name}.1", name, ""], [6, 3, 1])[0]
        words = ["ld", "-shared", *objects, "-o", piece.path, *(["-soname", soname] if soname else [])]
        if rng.random() < 0.25:
            (self.folder / "versions.map").write_text(f"V{rng.randrange(2)} {{ global: *; }};")
            words.append("--version-script=versions.map")
        for other in self.shared:
            if other.defines & piece.needs and Path(other.path).name != name and rng.random() < 0.7:
                words += [f"-L{Path(other.path).parent}", f"-l:{Path(other.path).name}"]
        if rng.random() < 0.5:
            words += ["-rpath", rng.choice(["$ORIGIN", "$ORIGIN/../one:$ORIGIN/../two"])]
        make(self.folder, *words)
        if soname.endswith(".1"):
            (self.folder / f"{piece.path}.1").symlink_to(name)
        self.shared.append(piece)

    def add_script(self) -> None:
        members = self.rng.sample(self.pieces[3:], 2)
        first, second = (self.folder / each.path for each in members)
        second_item = self.rng.choice([f"{second}", f"AS_NEEDED({second})"])
        command = self.rng.choice(["GROUP", "INPUT"])
        (self.folder / "one/libscript.so").write_text(f"/* a script */ {command}({first} {second_item})\n")
        self.pieces.append(joined("one/libscript.so", members))

    def choose_pieces(self, rng: random.Random) -> list[Piece]:
        """Mostly what the program needs, in an order that mostly works."""
        chosen = [rng.choice(self.mains)]
        for piece in chosen:
            for symbol in sorted(piece.needs):
                definers = [each for each in self.pieces if symbol in each.defines]
                if not any(symbol in each.defines for each in chosen) and rng.random() < 0.95:
                    chosen.append(rng.choice(definers))
        for extra in rng.sample(self.pieces, rng.choice([0, 0, 1, 2])):
            chosen.insert(rng.randint(0, len(chosen)), extra)
        if rng.random() < 0.3:
            rng.shuffle(chosen)
        return chosen

    def line(self, seed: int) -> list[str]:
        """The arguments for gcc."""
        rng = random.Random(f"line {seed}")
        words = [
            each.path if each.path.endswith(".o") or rng.random() < 0.2 else f"-l{Path(each.path).stem[3:]}"
            for each in self.choose_pieces(rng)
        ]
        for chance, opening, closing in (
            (0.2, "--start-group", "--end-group"),
            (0.1, "--whole-archive", "--no-whole-archive"),
            (0.06, "-Bstatic", "-Bdynamic"),
            (0.3, "--no-as-needed", "--as-needed"),
            (0.1, "--push-state,--no-as-needed", "--pop-state"),
        ):
            if rng.random() < chance:
                start = rng.randrange(len(words))
                words.insert(rng.randint(start + 1, len(words)), f"-Wl,{closing}")
                words.insert(start, f"-Wl,{opening}")
        folders = rng.sample(FOLDERS, 1 if rng.random() < 0.07 else 2)
        for folder in folders:
            words.insert(rng.choice([0, len(words)]), f"-L{folder}")
        for chance, flag in (
            (0.5, f"-Wl,-rpath,{':'.join(str(self.folder / each) for each in folders)}"),
            (0.15, f"-Wl,-rpath-link,{rng.choice(FOLDERS)}"),
            (0.15, "-Wl,--disable-new-dtags"),
            (0.06, "-Wl,--allow-shlib-undefined"),
            (0.04, "-Wl,--no-allow-shlib-undefined"),
            (0.1, "-Wl,-z,defs"),
            (0.03, "-Wl,-z,muldefs"),
            (0.03, "-Wl,--gc-sections"),
            (0.06, "-rdynamic"),
            (0.06, f"-Wl,-u,{rng.choice(SYMBOLS)}"),
        ):
            if rng.random() < chance:
                words.append(flag)
        return [*rng.choices([[], ["-no-pie"], ["-shared"]], [6, 2, 2])[0], *words]
