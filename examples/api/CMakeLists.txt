# A project of its own, built against an installed Weft:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=WEFT_PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(bruck LANGUAGES CXX)

find_package(weft REQUIRED)

add_executable(bruck bruck.cpp)
target_link_libraries(bruck PRIVATE weft::weft)
