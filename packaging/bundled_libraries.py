"""Copies the toolchain's shared libraries into a wheel, isolated from whatever else a Python process has loaded.

`auditwheel repair` cannot do this: it never bundles libstdc++, and GCC 16's is newer than any manylinux policy allows.
"""

import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable

from icu_data import write_reduced_library

TOOLCHAIN = Path(sys.prefix)
CXX_RUNTIME = "libstdc++.so.6"
TORCH_LIBRARIES = ["libc10.so", "libtorch.so", "libtorch_cpu.so"]
# The unwinder must be the one that the rest of the process uses.
EXTERNAL_LIBRARIES = {"libgcc_s.so.1", *TORCH_LIBRARIES}
# The thread's list of exceptions in flight. It is not renamed, so that the Python module shares it with nanobind's
# backend and PyTorch, which catch and throw with the system's libstdc++.
SHARED_SYMBOLS = {"__cxa_get_globals", "__cxa_get_globals_fast"}
# Every version of libstdc++'s symbols but CXXABI_1.3, which is that of SHARED_SYMBOLS.
PRIVATE_VERSION = re.compile(rb"(GLIBCXX_[\d.]+|CXXABI_1\.3\.\d+)\0")


def run_tool(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def list_needed_libraries(binary: Path) -> list[str]:
    return run_tool("patchelf", "--print-needed", binary).splitlines()


def find_dependencies(binaries: list[Path]) -> dict[str, Path]:
    """The toolchain's libraries that `binaries` need, directly or not, by the name in DT_NEEDED."""
    dependencies: dict[str, Path] = {}
    pending = list(binaries)
    while pending:
        for name in list_needed_libraries(pending.pop()):
            library = TOOLCHAIN / "lib" / name
            if name not in dependencies and name not in EXTERNAL_LIBRARIES and library.exists():
                dependencies[name] = library.resolve()
                pending.append(library)
    return dependencies


def make_unique_soname(library: Path) -> str:
    stem, _, version = library.name.partition(".so")
    return f"{stem}-dialgym{hashlib.sha256(library.read_bytes()).hexdigest()[:8]}.so{version}"


def write_symbol_map(output: Path) -> None:
    """Rename libstdc++'s symbols: whatever their sonames, two copies would share unique and global symbols."""
    listing = run_tool(
        "nm", "--dynamic", "--defined-only", "--without-symbol-versions", TOOLCHAIN / "lib" / CXX_RUNTIME
    )
    names = {name for _, kind, name in map(str.split, listing.splitlines()) if kind != "A"} - SHARED_SYMBOLS
    output.write_text("".join(f"{name} {name}.dialgym\n" for name in sorted(names)))


def rename_symbol_versions(binary: Path) -> None:
    """Give libstdc++'s versions private names: auditwheel takes any GLIBCXX_* for a requirement on the system's."""
    content = bytearray(binary.read_bytes())
    sections = {
        section.name: slice(section["sh_offset"], section["sh_offset"] + section["sh_size"])
        for section in ELFFile(io.BytesIO(content)).iter_sections()
    }
    for name in set(PRIVATE_VERSION.findall(bytes(content[sections[".dynstr"]]))):
        new_name = b"DG" + name[2:]
        old_hash, new_hash = (ELFHashTable.elf_hash(text).to_bytes(4, "little") for text in (name, new_name))
        content[sections[".dynstr"]] = content[sections[".dynstr"]].replace(name + b"\0", new_name + b"\0")
        for table in sections.keys() & {".gnu.version_d", ".gnu.version_r"}:
            content[sections[table]] = content[sections[table]].replace(old_hash, new_hash)
    binary.write_bytes(content)


def erase_toolchain_path(library: Path) -> None:
    """OpenSSL and others read configuration files under the prefix that they were installed in."""
    path = os.fsencode(TOOLCHAIN)
    library.write_bytes(library.read_bytes().replace(path, b"/dev/null".ljust(len(path), b"/")))


def bundle_libraries(binaries: list[Path], module: Path, directory: Path) -> set[Path]:
    """Copy what `binaries` and the Python `module` need into `directory`, and link them to it. Return the originals."""
    dependencies = find_dependencies([*binaries, module])
    copies = {library: directory / make_unique_soname(library) for library in dependencies.values()}
    directory.mkdir(parents=True)
    for library, copy in copies.items():
        if library.name.startswith("libicudata."):
            write_reduced_library(library, copy)
        else:
            run_tool("strip", "--strip-unneeded", "-o", copy, library)
        run_tool("patchelf", "--set-soname", copy.name, copy)
    shutil.copy(TOOLCHAIN / "ssl/cacert.pem", directory)

    with tempfile.NamedTemporaryFile() as symbol_map:
        write_symbol_map(Path(symbol_map.name))
        for binary in [*binaries, module, *copies.values()]:
            needed = [name for name in list_needed_libraries(binary) if name in dependencies]
            if CXX_RUNTIME in needed or binary == copies[dependencies[CXX_RUNTIME]]:
                rename_symbol_versions(binary)
                run_tool("patchelf", "--rename-dynamic-symbols", symbol_map.name, binary)
            replacements = [("--replace-needed", name, copies[dependencies[name]].name) for name in needed]
            run_tool("patchelf", *(word for replacement in replacements for word in replacement), binary)
            search_path = f"$ORIGIN/{os.path.relpath(directory, binary.parent)}"
            run_tool("patchelf", "--force-rpath", "--set-rpath", search_path, binary)
    run_tool("patchelf", "--add-needed", CXX_RUNTIME, module)  # It comes first, and so provides SHARED_SYMBOLS.
    for copy in copies.values():
        erase_toolchain_path(copy)
    return set(copies)
