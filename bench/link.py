"""`ldcuda check` against GNU ld, on a program that takes in static LLVM. The target is five times as fast."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from lib.measure import LDCUDA, Command, find_program, interleaved_medians, print_table

SOURCE = """
extern "C" int LLVMCreateMCJITCompilerForModule(), LLVMRunPasses(), LLVMParseIRInContext(), LLVMInitializeX86Target(),
    LLVMInitializeX86TargetMC(), LLVMInitializeX86AsmPrinter(), LLVMInitializeAArch64Target(),
    LLVMInitializeNVPTXTarget();
int main(int count, char**) {
  return count > 9 && LLVMCreateMCJITCompilerForModule() + LLVMRunPasses() + LLVMParseIRInContext() +
      LLVMInitializeX86Target() + LLVMInitializeX86TargetMC() + LLVMInitializeX86AsmPrinter() +
      LLVMInitializeAArch64Target() + LLVMInitializeNVPTXTarget();
}
"""


def output_of(*words: str) -> str:
    return subprocess.run(words, env=Command([]).environment(), capture_output=True, text=True, check=True).stdout


def main() -> None:
    config, compiler = find_program("llvm-config"), find_program("g++")
    if not config or not compiler:
        print("skipped: this benchmark needs g++ and static LLVM (Debian's llvm-dev)")
        return
    parts = ["mcjit", "passes", "irreader", "x86", "aarch64", "nvptx"]
    libraries = output_of(config, "--link-static", "--ldflags", "--libs", "--system-libs", *parts).split()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "main.cpp").write_text(SOURCE)
        output_of(compiler, "-c", str(folder / "main.cpp"), "-o", str(folder / "main.o"))
        link = [compiler, "-fuse-ld=bfd", str(folder / "main.o"), "-o", str(folder / "app"), *libraries]
        outline = json.loads(output_of(LDCUDA, "check", "--format", "json", "--", *link))["link"]
        if outline["tried"]:
            sys.exit("ldcuda ran the real link, so this would not time the model")
        check, real = interleaved_medians([Command([LDCUDA, "check", "--", *link]), Command(link)], rounds=3)
        size = (folder / "app").stat().st_size >> 20
    row = [f"{len(outline['inputs'])} inputs, {size} MiB", f"{check:.0f}", f"{real:.0f}", f"{real / check:.1f}"]
    print_table(["Link", "ldcuda check (ms)", "GNU ld (ms)", "Times as fast"], [row])


if __name__ == "__main__":
    main()
