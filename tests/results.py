"""Comparing results."""


def strip_timings(value):
    """A result without its timings, which alone may differ between equal runs."""
    if isinstance(value, dict):
        return {key: strip_timings(member) for key, member in value.items() if "seconds" not in key}
    return value
