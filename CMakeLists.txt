cmake_minimum_required(VERSION 3.20)
# A VERSION here would become that of a parent project which states none.
project(Sundew LANGUAGES C)
set(SUNDEW_VERSION 0.1.0)
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" SUNDEW_IS_TOP_LEVEL)

option(SUNDEW_WERROR "Treat compiler warnings as errors" OFF)
option(SUNDEW_SANITIZE "Build Sundew itself with the address and undefined-behaviour sanitizers" OFF)
option(SUNDEW_LIBFUZZER "With clang and SUNDEW_SANITIZE: instrument Sundew for the parsers' harness" OFF)

set(SUNDEW_RELEASE_FLAGS "-O3 -g")
if(SUNDEW_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release)
    endif()
    set(CMAKE_C_FLAGS_RELEASE "${SUNDEW_RELEASE_FLAGS}")
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
    include(cmake/Subproject.cmake)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

set(SUNDEW_WARNINGS -Wall -Wextra -Wconversion $<$<BOOL:${SUNDEW_WERROR}>:-Werror>)
# A port's call stack is read through the frames of the hooks that it called.
add_compile_options(${SUNDEW_WARNINGS} -fno-omit-frame-pointer -fvisibility=hidden)
# Assertions stay on, and name their file as the checkout does. Options follow the user's flags.
add_compile_options(-UNDEBUG "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
if(SUNDEW_SANITIZE)
    add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
endif()
if(SUNDEW_LIBFUZZER)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
add_compile_definitions(_GNU_SOURCE)
include_directories(. include)

find_package(PkgConfig REQUIRED)
pkg_check_modules(SUNDEW_DEPENDENCIES REQUIRED IMPORTED_TARGET
    libxml-2.0 gmp libgvc libcgraph libdw libelf libxxhash jansson libseccomp)
# These have no pkg-config file.
find_library(SUNDEW_UNISTRING unistring REQUIRED)
find_library(SUNDEW_ZYDIS Zydis REQUIRED)

include(cmake/Embed.cmake)
include(cmake/TraceSchema.cmake)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS
    base/*.c models/*.c sim/*.c oracle/*.c explore/*.c subjects/*.c traces/*.c)
# These run inside users' programs.
list(FILTER engine_sources EXCLUDE REGEX "/sim/record/pmem/(hooks|preload)/[^/]*$")
add_library(sundew-engine STATIC ${engine_sources})
target_link_libraries(sundew-engine PUBLIC
    PkgConfig::SUNDEW_DEPENDENCIES ${SUNDEW_UNISTRING} ${SUNDEW_ZYDIS} m)
target_compile_definitions(sundew-engine PUBLIC SUNDEW_VERSION="${SUNDEW_VERSION}")
sundew_embed(sundew-engine sd_contract_schema models/schemas/contract.xsd)
sundew_embed(sundew-engine sd_bounds_schema models/schemas/bounds.xsd)
sundew_embed(sundew-engine sd_trace_schema "${PROJECT_BINARY_DIR}/schemas/trace.xsd")
sundew_embed(sundew-engine sd_baseline_schema traces/baseline.xsd)
sundew_embed(sundew-engine sd_real_systems fsimpl/real-systems.txt)
sundew_embed(sundew-engine sd_page_style traces/page/style.css)
foreach(script IN ITEMS elements timeline device inspector outcome finding_view main)
    sundew_embed(sundew-engine sd_page_${script} traces/page/${script}.js)
endforeach()

# The front ends are object libraries, so that the tests can link them with faults put in.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_library(sundew-cli OBJECT ${cli_sources})
target_link_libraries(sundew-cli PUBLIC sundew-engine)
add_executable(sundew)
target_link_libraries(sundew PRIVATE sundew-cli)
add_executable(Sundew::sundew ALIAS sundew)

file(GLOB library_sources CONFIGURE_DEPENDS library/*.c)
add_library(sundew-api OBJECT ${library_sources})
target_link_libraries(sundew-api PUBLIC sundew-engine)
add_library(sundew-library SHARED)
target_link_libraries(sundew-library PRIVATE sundew-api)
target_include_directories(sundew-library SYSTEM INTERFACE include)
set_target_properties(sundew-library PROPERTIES OUTPUT_NAME sundew SOVERSION 0)
add_library(Sundew::check ALIAS sundew-library)

include(cmake/Home.cmake)
add_subdirectory(sim/record/pmem)
add_subdirectory(fsimpl)
include(packaging/SundewFunctions.cmake)

if(SUNDEW_IS_TOP_LEVEL)
    include(cmake/Install.cmake)
    add_subdirectory(bench EXCLUDE_FROM_ALL)
    pkg_check_modules(CHECK IMPORTED_TARGET check)
    if(CHECK_FOUND)
        enable_testing()
        add_subdirectory(tests EXCLUDE_FROM_ALL)
    endif()
endif()
