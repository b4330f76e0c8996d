def make_failing_disk_environment(build, file_number, signal_number):
    """The environment in which writing file `file_number` raises the signal, or with 0 ENOSPC; see failing_disk.c."""
    return {
        "LD_PRELOAD": "failing-disk.so",  # It cannot hold a path with a space.
        "LD_LIBRARY_PATH": str(build / "mocks"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "FAIL_AT": str(file_number),
        "FAIL_WITH": str(int(signal_number)),
    }
