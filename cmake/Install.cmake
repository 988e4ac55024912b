# The installed tree is relocatable: everything finds lib/sundew relative to itself.
include(CMakePackageConfigHelpers)

install(TARGETS sundew RUNTIME DESTINATION bin)
install(TARGETS sundew-library LIBRARY DESTINATION lib)
install(DIRECTORY "${SUNDEW_HOME}" DESTINATION lib PATTERN fsimpl EXCLUDE)
install(DIRECTORY fsimpl DESTINATION lib/sundew USE_SOURCE_PERMISSIONS PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY include/sundew DESTINATION include)
install(DIRECTORY models/schemas DESTINATION lib/sundew)
install(FILES "${PROJECT_BINARY_DIR}/schemas/trace.xsd" traces/baseline.xsd DESTINATION lib/sundew/schemas)
install(DIRECTORY docs examples DESTINATION share/doc/sundew)
install(FILES README.md DESTINATION share/doc/sundew)
install(FILES packaging/sundew.1 DESTINATION share/man/man1)
install(FILES packaging/sundew.bash DESTINATION share/bash-completion/completions RENAME sundew)

configure_file(packaging/sundew.pc.in sundew.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/sundew.pc" DESTINATION lib/pkgconfig)
write_basic_package_version_file(SundewConfigVersion.cmake
    VERSION ${SUNDEW_VERSION} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES packaging/SundewConfig.cmake packaging/SundewFunctions.cmake
    "${PROJECT_BINARY_DIR}/SundewConfigVersion.cmake" DESTINATION lib/cmake/Sundew)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME sundew)
set(CPACK_PACKAGE_VERSION ${SUNDEW_VERSION})
set(CPACK_PACKAGE_CONTACT "The Sundew developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "crash-consistency model checker for file-system code in C")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs a file system on simulated persistent memory, recovers every state\nthat a crash can leave, and draws each counterexample.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang (>= 1:14), binutils, libc6-dev, graphviz, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, cmake, linux-source-6.12, make, flex, bison, bc")
include(CPack)
