cmake_minimum_required(VERSION 3.20)
project(Sundew VERSION 0.1.0 LANGUAGES C)

option(SUNDEW_WERROR "Treat compiler warnings as errors" OFF)
option(SUNDEW_SANITIZE "Build Sundew itself with the address and undefined-behaviour sanitizers" OFF)
option(SUNDEW_LIBFUZZER "With clang and SUNDEW_SANITIZE: instrument Sundew for the parsers' harness" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Assertions stay on.
set(CMAKE_C_FLAGS_RELEASE "-O3 -g")

set(SUNDEW_WARNINGS -Wall -Wextra -Wconversion $<$<BOOL:${SUNDEW_WERROR}>:-Werror>)
# A port's call stack is read through the frames of the hooks that it called.
add_compile_options(${SUNDEW_WARNINGS} -fno-omit-frame-pointer -fvisibility=hidden)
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
pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET
    libxml-2.0 gmp libgvc libcgraph libdw libelf libxxhash jansson libseccomp)
# These have no pkg-config file.
find_library(UNISTRING unistring REQUIRED)
find_library(ZYDIS Zydis REQUIRED)
pkg_check_modules(CHECK IMPORTED_TARGET check)

include(cmake/Embed.cmake)
include(cmake/TraceSchema.cmake)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS
    base/*.c models/*.c sim/*.c oracle/*.c explore/*.c subjects/*.c traces/*.c)
# These run inside users' programs.
list(FILTER engine_sources EXCLUDE REGEX "/sim/record/pmem/(hooks|preload)/[^/]*$")
add_library(engine STATIC ${engine_sources})
target_link_libraries(engine PUBLIC PkgConfig::DEPENDENCIES ${UNISTRING} ${ZYDIS})
target_compile_definitions(engine PUBLIC SUNDEW_VERSION="${PROJECT_VERSION}")
sundew_embed(engine sd_contract_schema models/schemas/contract.xsd)
sundew_embed(engine sd_bounds_schema models/schemas/bounds.xsd)
sundew_embed(engine sd_trace_schema "${PROJECT_BINARY_DIR}/schemas/trace.xsd")
sundew_embed(engine sd_baseline_schema traces/baseline.xsd)
sundew_embed(engine sd_page_style traces/page.css)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(sundew ${cli_sources})
target_link_libraries(sundew PRIVATE engine)

add_library(library SHARED library/check.c)
target_link_libraries(library PRIVATE engine)
set_target_properties(library PROPERTIES OUTPUT_NAME sundew SOVERSION 0)

include(cmake/Home.cmake)
add_subdirectory(sim/record/pmem)
add_subdirectory(fsimpl)
include(cmake/Install.cmake)

add_subdirectory(bench EXCLUDE_FROM_ALL)
if(CHECK_FOUND)
    enable_testing()
    add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
