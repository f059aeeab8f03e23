find_package(Catch2 REQUIRED)

# Optimising assertion macros takes longer than running them. Files that are compiled as one shadow
# each other's constants. UBSan is for our code, and would double that of the tests.
function(weft_configure_test target)
  target_compile_options(${target} PRIVATE -O0 -Wno-shadow -fno-sanitize=undefined)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endfunction()

weft_precompile(weft_test_headers ../cmake/common_headers.hpp support/testing.hpp)
weft_configure_test(weft_test_headers)
target_link_libraries(weft_test_headers PRIVATE Catch2::Catch2)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(weft_test_support STATIC ${support})
weft_configure(weft_test_support)
weft_configure_test(weft_test_support)
weft_use_headers(weft_test_support weft_test_headers)
target_link_libraries(weft_test_support PUBLIC Catch2::Catch2WithMain weft_core)

# One program per layer, run from the top of the source tree.
add_custom_target(layer_tests)
foreach(layer core topology collectives models workload backends simulation analysis reports api tools)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_executable(${layer}_test ${sources})
  weft_configure(${layer}_test)
  weft_configure_test(${layer}_test)
  weft_use_headers(${layer}_test weft_test_headers)
  # A test may reach its layer through those that use it, as by writing a scenario.
  target_link_libraries(${layer}_test PRIVATE weft_test_support weft_tools)
  add_test(NAME ${layer} COMMAND ${layer}_test ${WEFT_TEST_FILTER}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${layer} PROPERTIES LABELS layer)
  add_dependencies(layer_tests ${layer}_test)
endforeach()
add_dependencies(tools_test weft)
target_compile_definitions(tools_test PRIVATE WEFT_PROGRAM="$<TARGET_FILE:weft>")
target_link_libraries(analysis_test PRIVATE weft_refit pugixml::pugixml)
target_link_libraries(core_test PRIVATE ZLIB::ZLIB)
# The test helpers bring internal names, so the public ones are written in full.
target_compile_definitions(api_test PRIVATE WEFT_INSIDE_LIBRARY)
target_link_libraries(api_test PRIVATE weft::weft Threads::Threads)

add_subdirectory(fuzz)
target_link_libraries(tools_test PRIVATE weft_fuzz_targets)
add_subdirectory(browser)
add_subdirectory(package)
add_subdirectory(perfetto)
if(WEFT_PYTHON_PACKAGE)
  add_subdirectory(python)
endif()
add_subdirectory(schema)
add_subdirectory(slurm)

add_test(NAME endings COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/process/endings.sh $<TARGET_FILE:weft>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(TARGET weft-parquet)
  add_test(NAME parquet COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/process/parquet.sh $<TARGET_FILE:weft>
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
elseif(WEFT_ARROW_DIR)
  message(FATAL_ERROR "WEFT_ARROW_DIR holds no Arrow with Parquet: ${WEFT_ARROW_DIR}")
endif()

# -B keeps Python from writing into the source tree.
find_program(WEFT_PYTHON python3 REQUIRED)
function(add_python_test name script)
  add_test(NAME ${name} COMMAND ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
endfunction()
add_python_test(manual manual/commands.py ${PROJECT_SOURCE_DIR} $<TARGET_FILE:weft>)
add_python_test(links manual/links.py ${PROJECT_SOURCE_DIR})
add_python_test(key_reference ../tools/reference/keys.py --check $<TARGET_FILE:weft>
                ${PROJECT_SOURCE_DIR}/docs/keys.md)
foreach(release IN ITEMS release1 release2)
  add_python_test(compatibility_${release} compatibility/check.py $<TARGET_FILE:weft>
                  ${CMAKE_CURRENT_SOURCE_DIR}/compatibility/${release})
endforeach()
add_python_test(laws laws/check.py $<TARGET_FILE:weft> 1 40)
add_python_test(laws_at_best laws/check.py $<TARGET_FILE:weft> 1 15 --library best)
add_python_test(layers layers/check.py ${PROJECT_SOURCE_DIR})
