# Within another project, Sundew is a tool. It is built as a release whatever the parent's settings
# are, because sanitizers, coverage or a moved program would break it. All this is local to
# Sundew's folder.
foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS LINK_LIBRARIES)
    set_property(DIRECTORY PROPERTY ${property} "")
endforeach()

set(suffixes "")
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "${configuration}" configuration)
    set(CMAKE_${configuration}_POSTFIX "")
    list(APPEND suffixes _${configuration})
endforeach()
foreach(suffix "" ${suffixes})
    foreach(tool C EXE_LINKER SHARED_LINKER MODULE_LINKER)
        set(CMAKE_${tool}_FLAGS${suffix} "")
    endforeach()
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION${suffix} OFF)
endforeach()
set(CMAKE_C_FLAGS "${SUNDEW_RELEASE_FLAGS}")
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_CLANG_TIDY "")
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
set(CMAKE_UNITY_BUILD OFF)

# The program finds lib/sundew beside itself. An expression keeps generators from adding a folder
# for the configuration.
foreach(kind RUNTIME LIBRARY ARCHIVE)
    set(CMAKE_${kind}_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")
endforeach()
