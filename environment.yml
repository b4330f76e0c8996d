# The toolchain and the C++ libraries. Python packages are in requirements-dev.txt.
name: dialgym
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=16.2
  - gxx=16.2
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - pkg-config
  - clang=22.1.0
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - clang-tools=22.1.0
  - libtorch=2.14.1=cpu*
  - pytorch=2.14.1=cpu*
  - python=3.13
  - pip
  - libboost-devel=1.91
  - eigen=5.0.1
  - tomlplusplus=3.3
  - zeromq=4.3.5
  - cppzmq=4.11
  - libsqlite=3.54.1
  - sqlitecpp=3.3.3
  - tbb-devel=2023.1
  - xsimd=14.2
  - nlohmann_json=3.12
  - cli11=2.7.2
  - libcurl=8.23
  - libsodium=1.0.22
  - zlib
  - simdjson=4.6.11
  - libarchive=3.8.9
  - icu=78.3
  - indicators=2.3
  - gtest=1.17  # The newest that the sqlitecpp package accepts.
  - benchmark=1.9.5
