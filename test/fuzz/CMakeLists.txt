# Every build compiles the targets, and test/tools replays their seeds.
add_library(weft_fuzz_targets STATIC targets.cpp fuzzer.cpp)
weft_configure(weft_fuzz_targets)
target_link_libraries(weft_fuzz_targets PUBLIC weft_tools)

if(WEFT_FUZZ)
  add_executable(fuzzer fuzzer.cpp)
  weft_configure(fuzzer)
  target_link_libraries(fuzzer PRIVATE weft_fuzz_targets -fsanitize=fuzzer)
endif()
