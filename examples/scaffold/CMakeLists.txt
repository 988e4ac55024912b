# cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure
cmake_minimum_required(VERSION 3.20)
project(scaffold LANGUAGES NONE)

find_package(Sundew REQUIRED)
enable_testing()

sundew_add_port(scaffold-port scaffold.c OPTIONS -Wall -Wextra)

# After the test's name and the port come the flags of `sundew check`.
include(checks-fs.cmake)
