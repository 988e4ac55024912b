# The built-in ports are compiled by `sundew cc`, exactly as a user's are.
# Port NAME of a family is FAMILY/ports/NAME.c, FAMILY/ports/NAME/*.c and FAMILY/*.c.

file(GLOB_RECURSE port_headers CONFIGURE_DEPENDS *.h *.inc "${PROJECT_SOURCE_DIR}/include/*.h")

# Appends the objects' paths to the variable `objects`.
function(sundew_compile_for_ports objects flags)
    foreach(source IN LISTS ARGN)
        file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
        string(REPLACE "/" "-" object "${name}.o")
        add_custom_command(OUTPUT "${object}"
            COMMAND "$<TARGET_FILE:sundew>" cc -std=gnu11 ${SUNDEW_WARNINGS} ${flags}
                "-ffile-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=/sundew-home/fsimpl" -c "${source}" -o "${object}"
            DEPENDS "${source}" ${port_headers} "${SUNDEW_COMPILER_STAMP}"
            COMMENT "Compiling fsimpl/${name}" VERBATIM COMMAND_EXPAND_LISTS)
        list(APPEND ${objects} "${object}")
    endforeach()
    set(${objects} "${${objects}}" PARENT_SCOPE)
endfunction()

file(GLOB vfs_sources CONFIGURE_DEPENDS vfs/*.c sync/*.c)
set(vfs_objects "")
sundew_compile_for_ports(vfs_objects "--library;-O2" ${vfs_sources})
set(vfs_library "${SUNDEW_HOME}/libsundew-vfs.a")
add_custom_command(OUTPUT "${vfs_library}"
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${vfs_library}"
    COMMAND "${CMAKE_AR}" rcs "${vfs_library}" ${vfs_objects}
    DEPENDS ${vfs_objects} COMMENT "Archiving the VFS" VERBATIM)

file(MAKE_DIRECTORY "${SUNDEW_HOME}/ports")
set(ports "")
file(GLOB families CONFIGURE_DEPENDS */ports)
foreach(family IN LISTS families)
    file(GLOB shared_sources CONFIGURE_DEPENDS "${family}/../*.c")
    list(TRANSFORM shared_sources REPLACE "/ports/\\.\\./" "/")
    set(shared_objects "")
    sundew_compile_for_ports(shared_objects "" ${shared_sources})
    file(GLOB mains CONFIGURE_DEPENDS "${family}/*.c")
    foreach(main IN LISTS mains)
        get_filename_component(name "${main}" NAME_WE)
        file(GLOB own_sources CONFIGURE_DEPENDS "${family}/${name}/*.c")
        set_property(GLOBAL PROPERTY SUNDEW_SOURCES_OF_${name} "${main}" ${own_sources} ${shared_sources})
        set(port_objects ${shared_objects})
        sundew_compile_for_ports(port_objects "" "${main}" ${own_sources})
        add_custom_command(OUTPUT "${SUNDEW_HOME}/ports/${name}.so"
            COMMAND "$<TARGET_FILE:sundew>" cc ${port_objects} -o "${SUNDEW_HOME}/ports/${name}.so"
            DEPENDS ${port_objects} "${vfs_library}" COMMENT "Linking port ${name}" VERBATIM)
        list(APPEND ports "${SUNDEW_HOME}/ports/${name}.so")
    endforeach()
endforeach()
add_custom_target(sundew-ports ALL DEPENDS ${ports})
set_target_properties(sundew-ports PROPERTIES SUNDEW_VFS_FILE "${vfs_library}")
add_dependencies(sundew-ports sundew sundew-home)
