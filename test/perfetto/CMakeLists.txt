add_executable(awkward_trace awkward_trace.cpp)
weft_configure(awkward_trace)
target_link_libraries(awkward_trace PRIVATE weft_core)

add_test(NAME perfetto
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:weft> $<TARGET_FILE:awkward_trace>)
set_tests_properties(perfetto PROPERTIES SKIP_RETURN_CODE 77)
