file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
add_executable(bench ${bench_sources})
target_link_libraries(bench PRIVATE engine m)
target_compile_definitions(bench PRIVATE
    SOURCE_ROOT="${PROJECT_SOURCE_DIR}" BUILD_ROOT="${PROJECT_BINARY_DIR}")
