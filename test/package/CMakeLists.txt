# This tells the linter and editors how to compile the example. install.sh builds it for real.
add_executable(api_example EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/api/bruck.cpp)
target_link_libraries(api_example PRIVATE weft::weft)

# A sanitized library cannot be linked by an ordinary program, and is not one to ship.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}" MATCHES "-fsanitize")
  return()
endif()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_BINARY_DIR}
                              ${PROJECT_VERSION})
set_tests_properties(install PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")

# dpkg can name the dependencies only if they are the system's own packages.
if(PROJECT_IS_TOP_LEVEL AND EXISTS /etc/debian_version AND fmt_DIR MATCHES "^/usr/lib/")
  add_test(NAME deb COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/deb.sh ${PROJECT_BINARY_DIR})
  # Both write the build's list of installed files.
  set_tests_properties(install deb PROPERTIES RESOURCE_LOCK install_manifest)
endif()
