# A project that builds Sundew within itself. It fails to configure if anything of Sundew's leaks.
cmake_minimum_required(VERSION 3.20)
project(parent LANGUAGES C)
enable_testing()

# None of this may reach Sundew.
string(APPEND CMAKE_C_FLAGS " -DNDEBUG -Dsd_alloc=@")
add_compile_options(-Werror -pedantic)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
foreach(name engine library home ports tests bench package)
    add_custom_target(${name})
endforeach()

get_cmake_property(cached_before CACHE_VARIABLES)
if(FETCH)
    include(FetchContent)
    FetchContent_Declare(Sundew GIT_REPOSITORY "${FETCH}" GIT_TAG snapshot)
    FetchContent_MakeAvailable(Sundew)
else()
    add_subdirectory("${PROJECT_BINARY_DIR}/_deps/sundew-src" _deps/sundew-build EXCLUDE_FROM_ALL)
endif()

get_cmake_property(leaked CACHE_VARIABLES)
list(REMOVE_ITEM leaked ${cached_before})
list(FILTER leaked EXCLUDE REGEX
    "SUNDEW|Sundew|^FETCHCONTENT_|^GIT_|PKG_CONFIG|^FIND_PACKAGE_MESSAGE_|^prefix_result$|^CMAKE_NUMBER_OF")
if(leaked OR CMAKE_BUILD_TYPE OR CMAKE_PROJECT_VERSION)
    message(FATAL_ERROR "Sundew has set: ${leaked} ${CMAKE_BUILD_TYPE} ${CMAKE_PROJECT_VERSION}")
endif()

function(check_targets folder)
    get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
    list(FILTER targets EXCLUDE REGEX "^sundew(-|$)")
    if(targets OR folder MATCHES "/sundew-src/(tests|bench)")
        message(FATAL_ERROR "Sundew has added ${folder}, with: ${targets}")
    endif()
    get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
    foreach(below IN LISTS folders)
        check_targets("${below}")
    endforeach()
endfunction()
check_targets("${Sundew_SOURCE_DIR}")

sundew_add_check(built-in nova --seq 1)

set(journal "${Sundew_SOURCE_DIR}/examples/journal/journal.c")
sundew_add_port(journal "${journal}")
sundew_add_check(journal journal --exhaustive)
sundew_add_check(journal-bug journal --bug skips-fence)
set_tests_properties(journal-bug PROPERTIES PASS_REGULAR_EXPRESSION "violated.*journal\\.c:[0-9]")

# This one needs the archive that holds the VFS and sundew/sync.h.
sundew_add_port(primitives "${Sundew_SOURCE_DIR}/tests/ports/primitives.c")

add_executable(caller caller.c)
target_link_libraries(caller PRIVATE Sundew::check)
add_test(NAME caller COMMAND caller "$<TARGET_PROPERTY:journal,SUNDEW_PORT_FILE>")
add_test(NAME version COMMAND Sundew::sundew --version)
