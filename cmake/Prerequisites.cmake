# Names all that is missing at once, where find_package would stop at the first.
set(missing "")
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
else()
  list(APPEND missing g++)
  unset(CMAKE_CXX_COMPILER CACHE)
endif()

foreach(pair IN ITEMS
        boost/version.hpp=libboost-dev CLI/CLI.hpp=libcli11-dev Eigen/Core=libeigen3-dev
        fmt/core.h=libfmt-dev unicode/ucnv.h=libicu-dev google/protobuf/message_lite.h=libprotobuf-dev
        pugixml.hpp=libpugixml-dev simdjson.h=libsimdjson-dev xxhash.h=libxxhash-dev
        toml++/toml.h=libtomlplusplus-dev
        yaml-cpp/yaml.h=libyaml-cpp-dev nlohmann/json.hpp=nlohmann-json3-dev zlib.h=zlib1g-dev)
  string(REPLACE = ";" pair ${pair})
  list(POP_FRONT pair header)
  unset(found)
  find_path(found ${header} PATH_SUFFIXES eigen3 NO_CACHE)
  if(NOT found)
    list(APPEND missing ${pair})
  endif()
endforeach()
unset(found)
find_program(found protoc NO_CACHE)
if(NOT found)
  list(APPEND missing protobuf-compiler)
endif()
find_file(WEFT_CHART_JS chart.min.js
          PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH ENV CONDA_PREFIX /usr/local /usr
          PATH_SUFFIXES share/javascript/chart.js lib/node_modules/chart.js/dist
          NO_DEFAULT_PATH DOC "Chart.js 3.9, which is compiled into the reports")
if(NOT WEFT_CHART_JS)
  list(APPEND missing libjs-chart.js)
endif()
if(SKBUILD AND NOT EXISTS "${Python_INCLUDE_DIR}/Python.h")
  list(APPEND missing python3-dev)
endif()

if(missing)
  list(JOIN missing " " missing)
  # Libraries that are named one by one, as with fmt_DIR, are still found.
  if(SKBUILD OR NOT CMAKE_CXX_COMPILER)
    set(severity FATAL_ERROR)
  else()
    set(severity WARNING)
  endif()
  message(${severity} "Weft needs system packages that were not found. On Debian or Ubuntu:\n"
          "  sudo apt-get install ${missing}\ndocs/install.md has their names on conda-forge.")
endif()
