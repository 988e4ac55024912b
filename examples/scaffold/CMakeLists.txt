# cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure
cmake_minimum_required(VERSION 3.20)
project(scaffold LANGUAGES NONE)

find_package(Sundew REQUIRED)
enable_testing()

sundew_add_port(scaffold-port scaffold.c OPTIONS -Wall -Wextra)

# After the test's name and the port come the flags of `sundew check`.
sundew_add_check(seq-2 scaffold-port --seq 2 --exhaustive)
sundew_add_check(wide scaffold-port --bounds wide --exhaustive)
sundew_add_check(two-crashes scaffold-port --crashes 2 --exhaustive)
