weft_layer(analysis)
target_link_libraries(weft_analysis PUBLIC weft_simulation PRIVATE Eigen3::Eigen Threads::Threads)
