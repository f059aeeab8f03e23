file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tools/(main\\.cpp|bench/|training/refit/)")
add_library(weft_tools STATIC ${sources})
weft_configure(weft_tools)
target_link_libraries(weft_tools PUBLIC weft_backends PRIVATE CLI11::CLI11 Eigen3::Eigen spdlog::spdlog
                      Threads::Threads)
weft_embed(weft_tools report_assets report/html/assets)
weft_embed(weft_tools schema_sources ../schema)
file(RELATIVE_PATH to_share ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/weft)
set_property(SOURCE cli/examples.cpp PROPERTY COMPILE_DEFINITIONS WEFT_BIN_TO_SHARE="${to_share}")
set_property(SOURCE report/document.cpp PROPERTY COMPILE_DEFINITIONS
             WEFT_VERSION="${PROJECT_VERSION}")

add_executable(weft main.cpp)
weft_configure(weft)
target_link_libraries(weft PRIVATE weft_tools)
set_target_properties(weft PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/schema)
foreach(kind scenario cluster study)
  add_custom_command(TARGET weft POST_BUILD
                     COMMAND weft presets --schema ${kind} > ../schema/${kind}.json)
endforeach()

add_executable(refit_training training/refit/main.cpp)
weft_configure(refit_training)
target_link_libraries(refit_training PRIVATE weft_tools)
set_target_properties(refit_training PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Only `tools/dev bench` needs SimGrid and ns-3. Their headers hold statics that must not be hidden.
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_VISIBILITY_INLINES_HIDDEN OFF)
find_library(SIMGRID simgrid)
if(SIMGRID)
  add_executable(simgrid_peer EXCLUDE_FROM_ALL bench/simgrid_peer.cpp)
  weft_configure(simgrid_peer)
  target_link_libraries(simgrid_peer PRIVATE ${SIMGRID})
endif()
find_library(NS3 ns3-core)
if(NS3)
  add_executable(ns3_peer EXCLUDE_FROM_ALL bench/ns3_peer.cpp)
  weft_configure(ns3_peer)
  set_target_properties(ns3_peer PROPERTIES CXX_STANDARD 17)  # its headers are not valid C++20
  target_link_libraries(ns3_peer PRIVATE
    ns3-internet ns3-point-to-point ns3-traffic-control ns3-network ${NS3})
endif()
