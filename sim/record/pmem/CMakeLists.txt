# These two run inside users' programs, so they depend only on the C library and on Zydis, which
# allocates nothing. Binding at load time keeps the dynamic linker out of the signal handlers.
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS ${SUNDEW_WARNINGS} -fvisibility=hidden -U_FORTIFY_SOURCE)
set_property(DIRECTORY PROPERTY LINK_OPTIONS "")

file(GLOB preload_sources CONFIGURE_DEPENDS preload/*.c)
add_library(sundew-pmem MODULE ${preload_sources})
target_link_libraries(sundew-pmem PRIVATE ${SUNDEW_ZYDIS})
target_link_options(sundew-pmem PRIVATE LINKER:-z,now,-z,defs)

add_library(sundew-program STATIC hooks/hooks.c)
set_target_properties(sundew-pmem sundew-program PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "$<1:${SUNDEW_HOME}>" ARCHIVE_OUTPUT_DIRECTORY "$<1:${SUNDEW_HOME}>")
add_dependencies(sundew-home sundew-pmem sundew-program)
