# Everything that builds and tests Weft on any Linux distribution, without root. See docs/install.md.
name: weft
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake>=3.22
  - ninja
  - cli11
  - eigen>=3.4
  - fmt
  - icu
  - libboost-devel
  - libparquet
  - libprotobuf
  - nlohmann_json
  - pugixml
  - simdjson
  - tomlplusplus
  - xxhash
  - yaml-cpp
  - zlib
  # conda-forge has no Chart.js, so follow this with: npm install --global chart.js@3.9.1
  - nodejs>=20
  # For the tests.
  - catch2>=3
  - jsonschema
  - pyyaml
