file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
add_executable(bench ${bench_sources})
target_link_libraries(bench PRIVATE sundew-engine m)
target_compile_definitions(bench PRIVATE
    SOURCE_ROOT="${PROJECT_SOURCE_DIR}" BUILD_ROOT="${PROJECT_BINARY_DIR}")

# Each PM port with recovery/unit.c, twice: through `sundew cc`, and by the same compiler at the
# same levels of optimisation without hooks.
set(unit "${CMAKE_CURRENT_SOURCE_DIR}/recovery/unit.c")
set(machine "${CMAKE_CURRENT_SOURCE_DIR}/recovery/machine.c")
set(plain_cc clang -w -mcx16 -msse4.2 "-I${PROJECT_SOURCE_DIR}/include")
file(GLOB library_sources "${PROJECT_SOURCE_DIR}/fsimpl/vfs/*.c" "${PROJECT_SOURCE_DIR}/fsimpl/sync/*.c")
list(FILTER library_sources EXCLUDE REGEX "pthread\\.c$")
add_custom_command(OUTPUT plain.o
    COMMAND ${plain_cc} -O2 -r ${library_sources} "${machine}" -o plain.o
    DEPENDS ${library_sources} "${machine}" VERBATIM)
foreach(port nova nova-fortis pmfs winefs)
    get_property(sources GLOBAL PROPERTY SUNDEW_SOURCES_OF_${port})
    add_custom_command(OUTPUT ${port}-hooked.so ${port}-plain
        COMMAND "$<TARGET_FILE:sundew>" cc ${sources} "${unit}" -o ${port}-hooked.so
        COMMAND ${plain_cc} -O0 ${sources} "${unit}" plain.o -Wl,--wrap=malloc,--wrap=calloc,--wrap=free
            -o ${port}-plain
        DEPENDS ${sources} "${unit}" plain.o sundew-ports "${SUNDEW_COMPILER_STAMP}" VERBATIM)
    list(APPEND recoveries ${port}-plain)
endforeach()
add_custom_target(recoveries DEPENDS ${recoveries})
add_dependencies(bench recoveries)

add_executable(guest-init guest/init.c)
add_dependencies(bench guest-init)
