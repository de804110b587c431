"""The machine code of generated files, and what differs between their processors."""

from __future__ import annotations

import struct
from dataclasses import dataclass


@dataclass(frozen=True)
class Processor:
    machine: int
    copy: int
    glob_dat: int
    jump_slot: int
    return_instruction: bytes


X86_64 = Processor(62, 5, 6, 7, bytes.fromhex("c3"))
AARCH64 = Processor(183, 1024, 1025, 1026, bytes.fromhex("c0035fd6"))

AARCH64_EXIT = bytes.fromhex("000080d2a80b80d2010000d4")  # mov x0, 0; mov x8, 93; svc 0

# int print(struct dl_phdr_info* info) { puts(info->dlpi_name); return 0; }
# int main(int argc, char** argv) {
#   if (argc > 1 && !dlopen(argv[1], RTLD_NOW)) return puts(dlerror()), 1;
#   return dl_iterate_phdr(print, 0);
# }
# A row is a label, bytes, and the label or imported function that a 32-bit relative address after them points to.
LISTER = [
    ("", "31ed 4989d1 5e 4889e2 4883e4f0 50 54 4531c0 31c9", ""),  # The ABI's start-up arguments, with no init or fini.
    ("", "488d3d", "main"),  # lea rdi, main
    ("", "ff15", "__libc_start_main"),
    ("main", "53 83ff01 0f84", "list"),  # push rbx; cmp edi, 1; je list
    ("", "488b7e08 be02000000 ff15", "dlopen"),  # mov rdi, [rsi+8]; mov esi, RTLD_NOW; call
    ("", "4885c0 0f85", "list"),  # test rax, rax; jne list
    ("", "ff15", "dlerror"),
    ("", "4889c7 ff15", "puts"),  # mov rdi, rax; call
    ("", "b801000000 5b c3", ""),  # return 1
    ("list", "31f6 488d3d", "print"),  # xor esi, esi; lea rdi, print
    ("", "ff15", "dl_iterate_phdr"),
    ("", "5b c3", ""),
    ("print", "53 488b7f08 ff15", "puts"),  # push rbx; mov rdi, [rdi+8]; call
    ("", "31c0 5b c3", ""),  # return 0
]
LISTER_IMPORTS = ("__libc_start_main", "dlopen", "dlerror", "puts", "dl_iterate_phdr")


def assemble_lister(address: int, got_slots: dict[str, int]) -> bytes:
    """An x86-64 program that opens its argument, if it has one, and prints the loader's own list of files."""
    targets, end = dict(got_slots), address
    for label, code, target in LISTER:
        targets[label] = end
        end += len(bytes.fromhex(code)) + (4 if target else 0)
    text = b""
    for _, code, target in LISTER:
        text += bytes.fromhex(code)
        if target:
            text += struct.pack("<i", targets[target] - (address + len(text) + 4))
    return text
