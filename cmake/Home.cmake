# Gathers what the program needs at run time in lib/sundew, laid out as it is once installed.
set(SUNDEW_HOME "${PROJECT_BINARY_DIR}/lib/sundew")

function(sundew_copy_to_home folder destination)
    file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/${folder}" "${folder}/*")
    foreach(name IN LISTS names)
        set(copy "${SUNDEW_HOME}/${destination}/${name}")
        add_custom_command(OUTPUT "${copy}" DEPENDS "${folder}/${name}" COMMENT "" VERBATIM
            COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_SOURCE_DIR}/${folder}/${name}" "${copy}")
        list(APPEND home_files "${copy}")
    endforeach()
    set(home_files "${home_files}" PARENT_SCOPE)
endfunction()

set(home_files "")
sundew_copy_to_home(include include)
sundew_copy_to_home(models/bounds bounds)
sundew_copy_to_home(models/contracts contracts)
sundew_copy_to_home(examples/scaffold scaffold)

# Findings quote the ports' sources.
file(MAKE_DIRECTORY "${SUNDEW_HOME}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/fsimpl" "${SUNDEW_HOME}/fsimpl" SYMBOLIC)

# Ports are rebuilt when the compiler driver changes, and not whenever the program does.
file(GLOB compiler_sources CONFIGURE_DEPENDS sim/compile/* sim/machine/instruction.h sim/machine/memory.h)
set(SUNDEW_COMPILER_STAMP "${PROJECT_BINARY_DIR}/compiler.stamp")
add_custom_command(OUTPUT "${SUNDEW_COMPILER_STAMP}" DEPENDS ${compiler_sources} COMMENT "" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E touch "${SUNDEW_COMPILER_STAMP}")

# Port builders keep objects for as long as this file stays the same.
file(GLOB emitting_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
    sim/compile/* sim/machine/instruction.h include/sundew/marks.h)
add_custom_command(OUTPUT "${SUNDEW_HOME}/compiler-id" DEPENDS ${emitting_sources} COMMENT "" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E sha256sum ${emitting_sources} > "${SUNDEW_HOME}/compiler-id"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

add_custom_target(sundew-home ALL
    DEPENDS ${home_files} "${SUNDEW_COMPILER_STAMP}" "${SUNDEW_HOME}/compiler-id")
