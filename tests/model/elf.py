# SPDX-License-Identifier: GPL-2.0-only
"""An x86-64 ELF file that holds nothing but named functions of one size, one after another."""

import hashlib
import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass

FUNCTION_SIZE = 256
TEXT_OFFSET = 0x1000  # its address too

NOTE_OFFSET = 0x100
BODY = b"\x48\x83\xc0\x01" * (FUNCTION_SIZE // 4 - 1) + b"\x0f\x1f\x00\xc3"  # add ... nop, ret
SECTION_NAMES = b"\0.note.gnu.build-id\0.text\0.symtab\0.strtab\0.shstrtab\0"
PROGBITS, SYMTAB, STRTAB, NOTE = 1, 2, 3, 7
GLOBAL_FUNCTION, TEXT_SECTION, SYMBOL_SIZE = 0x12, 2, 24


@dataclass(frozen=True)
class Image:
    content: bytes
    build_id: bytes


def symbol_tables(names: Sequence[str]) -> tuple[bytes, bytes]:
    symbols, strings = bytearray(SYMBOL_SIZE), bytearray(1)
    for number, name in enumerate(names):
        address = TEXT_OFFSET + number * FUNCTION_SIZE
        symbols += struct.pack(
            "<IBBHQQ", len(strings), GLOBAL_FUNCTION, 0, TEXT_SECTION, address, FUNCTION_SIZE
        )
        strings += os.fsencode(name) + b"\0"
    return bytes(symbols), bytes(strings)


def section(name: bytes, kind: int, offset: int, size: int, flags: int = 0) -> bytes:
    link, info, entry = (4, 1, SYMBOL_SIZE) if kind == SYMTAB else (0, 0, 0)
    at = SECTION_NAMES.index(b"\0" + name + b"\0") + 1
    address = offset if flags else 0
    return struct.pack("<IIQQQQIIQQ", at, kind, flags, address, offset, size, link, info, 4, entry)


def segment(kind: int, flags: int, offset: int, size: int, alignment: int) -> bytes:
    return struct.pack("<IIQQQQQQ", kind, flags, offset, offset, offset, size, size, alignment)


def image(names: Sequence[str]) -> Image:
    symbols, strings = symbol_tables(names)
    build_id = hashlib.sha1(strings).digest()
    note = struct.pack("<III4s", 4, len(build_id), 3, b"GNU") + build_id
    text = BODY * len(names)
    symbols_at = TEXT_OFFSET + len(text)
    strings_at = symbols_at + len(symbols)
    names_at = strings_at + len(strings)
    sections_at = (names_at + len(SECTION_NAMES) + 7) & ~7
    sections = [
        bytes(64),
        section(b".note.gnu.build-id", NOTE, NOTE_OFFSET, len(note), flags=2),
        section(b".text", PROGBITS, TEXT_OFFSET, len(text), flags=6),
        section(b".symtab", SYMTAB, symbols_at, len(symbols)),
        section(b".strtab", STRTAB, strings_at, len(strings)),
        section(b".shstrtab", STRTAB, names_at, len(SECTION_NAMES)),
    ]
    segments = [segment(1, 5, 0, symbols_at, 0x1000), segment(4, 4, NOTE_OFFSET, len(note), 4)]
    head = struct.pack("<16sHHIQ", b"\x7fELF\2\1\1", 3, 62, 1, TEXT_OFFSET)
    head += struct.pack("<QQIH", 64, sections_at, 0, 64)
    head += struct.pack("<5H", 56, len(segments), 64, len(sections), len(sections) - 1)
    head = (head + b"".join(segments)).ljust(NOTE_OFFSET, b"\0") + note
    body = head.ljust(TEXT_OFFSET, b"\0") + text + symbols + strings + SECTION_NAMES
    return Image(body.ljust(sections_at, b"\0") + b"".join(sections), build_id)
