# What find_package(Sundew) reads. SundewFunctions.cmake lists what it provides.

get_filename_component(_sundew_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_sundew_prefix "${_sundew_prefix}/../../.." ABSOLUTE)

if(NOT TARGET Sundew::sundew)
    add_executable(Sundew::sundew IMPORTED)
    set_target_properties(Sundew::sundew PROPERTIES IMPORTED_LOCATION "${_sundew_prefix}/bin/sundew")
    add_library(Sundew::check UNKNOWN IMPORTED)
    set_target_properties(Sundew::check PROPERTIES
        IMPORTED_LOCATION "${_sundew_prefix}/lib/libsundew.so"
        INTERFACE_INCLUDE_DIRECTORIES "${_sundew_prefix}/include")
endif()
unset(_sundew_prefix)

include("${CMAKE_CURRENT_LIST_DIR}/SundewFunctions.cmake")
