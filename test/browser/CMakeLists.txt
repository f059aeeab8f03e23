# NAME_test.mjs is the test browser_NAME.
file(GLOB scripts CONFIGURE_DEPENDS *_test.mjs)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/(.*)_test\\.mjs" "browser_\\1" name ${script})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:weft>
                                ${CMAKE_CURRENT_BINARY_DIR} ${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
