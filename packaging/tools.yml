# What `./dev package` and the tests need beside environment.yml. Separate, so that a first run does not install it.
name: dialgym-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63
  - libcxx-devel=22.1
