# find_package, FetchContent and add_subdirectory all provide:
#
#   sundew_add_port(<name> <source>... [INCLUDE_DIRECTORIES <folder>...]
#                   [DEFINITIONS <macro>[=<value>]...] [OPTIONS <clang flag>...])
#       Builds <name>.so. The target's property SUNDEW_PORT_FILE holds its path.
#   sundew_add_check(<test> <port> [<flag of sundew check>...])
#       Adds a CTest test. <port> is one added above, a built-in port or a path.
#   Sundew::sundew, the program, and Sundew::check, the library of sundew/check.h.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(sundew_add_port name)
    cmake_parse_arguments(PARSE_ARGV 1 port "" "" "SOURCES;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
    set(sources ${port_UNPARSED_ARGUMENTS} ${port_SOURCES})
    if(NOT sources)
        message(FATAL_ERROR "sundew_add_port(${name}) names no source file")
    endif()
    list(TRANSFORM port_DEFINITIONS PREPEND -D OUTPUT_VARIABLE flags)
    foreach(folder IN LISTS port_INCLUDE_DIRECTORIES)
        get_filename_component(folder "${folder}" ABSOLUTE)
        list(APPEND flags "-I${folder}")
    endforeach()

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.objects")
    file(MAKE_DIRECTORY "${folder}")
    set(objects "")
    foreach(source IN LISTS sources)
        get_filename_component(path "${source}" ABSOLUTE)
        get_filename_component(stem "${source}" NAME_WE)
        list(LENGTH objects index)
        set(object "${folder}/${index}-${stem}.o")
        add_custom_command(OUTPUT "${object}"
            COMMAND Sundew::sundew cc ${flags} ${port_OPTIONS} -MD -MF "${object}.d" -c "${path}" -o "${object}"
            DEPENDS "${path}" Sundew::sundew DEPFILE "${object}.d"
            COMMENT "Compiling ${source} for Sundew" VERBATIM)
        list(APPEND objects "${object}")
    endforeach()

    set(file "${CMAKE_CURRENT_BINARY_DIR}/${name}.so")
    add_custom_target(${name} ALL DEPENDS "${file}")
    set_target_properties(${name} PROPERTIES SUNDEW_PORT_FILE "${file}")
    set(vfs "")
    if(TARGET sundew-ports) # Sundew is part of this build.
        add_dependencies(${name} sundew-ports)
        get_target_property(vfs sundew-ports SUNDEW_VFS_FILE)
    endif()
    add_custom_command(OUTPUT "${file}" COMMAND Sundew::sundew cc ${objects} -o "${file}"
        DEPENDS ${objects} ${vfs} COMMENT "Linking ${name}.so" VERBATIM)
endfunction()

function(sundew_add_check test port)
    if(TARGET "${port}")
        set(port "$<TARGET_PROPERTY:${port},SUNDEW_PORT_FILE>")
    endif()
    # Sundew's folder may have been added with EXCLUDE_FROM_ALL.
    if(TARGET sundew-ports AND NOT TARGET sundew-for-checks)
        add_custom_target(sundew-for-checks ALL)
        add_dependencies(sundew-for-checks sundew-ports)
    endif()
    # Relative paths among the flags start from the source folder.
    add_test(NAME "${test}" WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMAND Sundew::sundew check "${port}" --out "${CMAKE_CURRENT_BINARY_DIR}/sundew-out/${test}" ${ARGN})
endfunction()

cmake_policy(POP)
