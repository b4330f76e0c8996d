"""Reduces ICU's data library, 33 MB, to the tables that dialgym uses."""

import itertools
import os
import re
import struct
import subprocess
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

# Every character encoding, the normalisation forms and the Unicode properties; no locales, collation or dictionaries.
REQUIRED_ITEM = re.compile(rb"[^/]+/([^/]+\.(cnv|nrm)|cnvalias\.icu|uemoji\.icu|ulayout\.icu)")
ALIGNMENT = 16


def pad_to_alignment(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT)


def read_data_symbol(library: Path) -> tuple[str, bytes]:
    """The name and the content of the library's one data symbol, such as icudt78_dat."""
    with library.open("rb") as stream:
        elf = ELFFile(stream)
        table = elf.get_section_by_name(".dynsym")
        assert isinstance(table, SymbolTableSection)
        [symbol] = (symbol for symbol in table.iter_symbols() if re.fullmatch(r"icudt\d+_dat", symbol.name))
        section = elf.get_section(symbol["st_shndx"])
        return symbol.name, section.data()[symbol["st_value"] - section["sh_addr"] :]


def filter_package(package: bytes) -> bytes:
    """A package is a header, an item count, the offsets of each item's name and data, the names, and the data."""
    [header_size] = struct.unpack_from("<H", package)
    body = package[header_size:]
    [count] = struct.unpack_from("<I", body)
    entries = list(struct.iter_unpack("<II", body[4 : 4 + 8 * count]))
    items = {}
    for (name_offset, begin), (_, end) in itertools.pairwise([*entries, (0, len(body))]):
        name = body[name_offset : body.index(0, name_offset)]
        if REQUIRED_ITEM.fullmatch(name):
            items[name + b"\0"] = pad_to_alignment(body[begin:end])

    names_offset = 4 + 8 * len(items)
    names_end = names_offset + sum(map(len, items))
    name_offsets = itertools.accumulate(map(len, items), initial=names_offset)
    data_offsets = itertools.accumulate(map(len, items.values()), initial=names_end + -names_end % ALIGNMENT)
    table = b"".join(struct.pack("<II", next(name_offsets), next(data_offsets)) for _ in items)
    index = pad_to_alignment(struct.pack("<I", len(items)) + table + b"".join(items))
    return package[:header_size] + index + b"".join(items.values())


def write_reduced_library(library: Path, output: Path) -> None:
    symbol, package = read_data_symbol(library)
    source = f'alignas({ALIGNMENT}) const unsigned char {symbol}[] = {{\n#embed "package"\n}};\n'
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "package").write_bytes(filter_package(package))
        Path(directory, "data.c").write_text(source)
        command = [os.environ["CC"], "-std=c23", "-shared", "-nostdlib", "data.c", "-o", str(output)]
        subprocess.run(command, check=True, cwd=directory)
