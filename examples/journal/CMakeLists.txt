cmake_minimum_required(VERSION 3.20)
project(journal LANGUAGES C)

find_package(Sundew REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
enable_testing()

sundew_add_port(journal journal.c)

add_executable(journal_test journal_test.c)
target_link_libraries(journal_test PRIVATE Sundew::check PkgConfig::CHECK)
target_compile_definitions(journal_test PRIVATE
    JOURNAL_FILE="$<TARGET_PROPERTY:journal,SUNDEW_PORT_FILE>")
add_dependencies(journal_test journal)
add_test(NAME journal COMMAND journal_test)
