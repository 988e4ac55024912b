# One program for each folder/NAME_test.c.
add_compile_options(-O1)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC sundew-engine PkgConfig::CHECK)
target_compile_definitions(test_support PUBLIC
    SOURCE_ROOT="${PROJECT_SOURCE_DIR}" BUILD_ROOT="${PROJECT_BINARY_DIR}")

file(GLOB port_sources CONFIGURE_DEPENDS ports/*.c)
foreach(source IN LISTS port_sources)
    get_filename_component(name "${source}" NAME_WE)
    add_custom_command(OUTPUT ${name}.so
        COMMAND "$<TARGET_FILE:sundew>" cc ${SUNDEW_WARNINGS} "${source}" -o ${name}.so
        DEPENDS "${source}" "${SUNDEW_COMPILER_STAMP}" VERBATIM COMMAND_EXPAND_LISTS)
    list(APPEND test_ports ${name}.so)
endforeach()
add_custom_target(tests DEPENDS ${test_ports})
add_dependencies(tests sundew-ports)

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.c)
foreach(source IN LISTS test_sources)
    string(REGEX REPLACE "(.*)/(.*)_test\\.c" "\\1-\\2" name "${source}")
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
    add_dependencies(tests ${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77) # See skip_unless.
    # A sanitizer's report must not pass for the exit code of a finding.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "ASAN_OPTIONS=exitcode=99;UBSAN_OPTIONS=exitcode=99;\
LSAN_OPTIONS=exitcode=99:print_suppressions=0:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp'")
endforeach()
target_link_libraries(library-unit PRIVATE sundew-library)

# The program and the library, with a mistake put in where tests/base/mistakes.c says.
set(mistaken LINKER:--wrap=sd_memory_rollback,--wrap=sd_run_site,--wrap=sd_run_switch)
add_executable(mistaken-sundew base/mistakes.c)
target_link_libraries(mistaken-sundew PRIVATE sundew-cli)
target_link_options(mistaken-sundew PRIVATE ${mistaken})
target_sources(base-assert PRIVATE base/mistakes.c)
target_link_libraries(base-assert PRIVATE sundew-api)
target_link_options(base-assert PRIVATE ${mistaken})
add_dependencies(base-assert mistaken-sundew)

add_test(NAME packaging COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/packaging/install-and-use" "${PROJECT_SOURCE_DIR}")
add_test(NAME packaging-subproject
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/packaging/as-subproject" "${PROJECT_SOURCE_DIR}")

# `make test-long` runs these, and `make test` the rest.
set_tests_properties(packaging packaging-subproject
    fsimpl-bounds fsimpl-ports fsimpl-slips fsimpl-threads explore-fuzz sim-faults
    cli-mapcli cli-promises cli-scale cli-endurance cli-faults PROPERTIES LABELS long)

# `make test-linux` runs these. The first builds what the second checks, and keeps it for next time.
add_test(NAME kernel-build COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/kernel/build-ports" "${PROJECT_BINARY_DIR}")
set_tests_properties(kernel-build PROPERTIES LABELS kernel FIXTURES_SETUP kernel TIMEOUT 3600)
set_tests_properties(kernel-dax kernel-flash kernel-module kernel-ports kernel-rebuild kernel-threads PROPERTIES LABELS kernel FIXTURES_REQUIRED kernel)

# The longest start first.
set_tests_properties(packaging packaging-subproject
    fsimpl-bounds cli-mapcli cli-scale fsimpl-ports explore-fuzz PROPERTIES COST 1000)

if(SUNDEW_LIBFUZZER)
    add_executable(parser-harness parsers/harness.c support/parsers.c)
    target_link_libraries(parser-harness PRIVATE sundew-engine -fsanitize=fuzzer)
endif()
