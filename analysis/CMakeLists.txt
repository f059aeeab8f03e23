weft_layer(analysis ^calibration/refit/)  # tools/ builds that
target_link_libraries(weft_analysis PUBLIC weft_simulation PRIVATE Eigen3::Eigen Threads::Threads)
