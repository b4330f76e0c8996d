"""The runtime, as an extension module. The remote client works without it."""
