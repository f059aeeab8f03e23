# Every build compiles the targets, and test/tools replays their seeds.
add_library(weft_fuzz_targets STATIC targets.cpp)
weft_configure(weft_fuzz_targets)
target_link_libraries(weft_fuzz_targets PUBLIC weft_tools)

# Every build compiles this too, but it can be linked only with libFuzzer.
add_library(weft_fuzz_entry OBJECT fuzzer.cpp)
weft_configure(weft_fuzz_entry)
target_link_libraries(weft_fuzz_entry PUBLIC weft_fuzz_targets)

if(WEFT_FUZZ)
  add_executable(fuzzer $<TARGET_OBJECTS:weft_fuzz_entry>)
  target_link_libraries(fuzzer PRIVATE weft_fuzz_targets -fsanitize=fuzzer)
endif()
