# A relocatable tree with the library, its public headers and the `nereid` command.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Nereid)
file(RELATIVE_PATH library_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(nereid-cli PROPERTIES INSTALL_RPATH $ORIGIN/${library_from_programs})

set_target_properties(nereid-c PROPERTIES EXPORT_NAME c)
set_target_properties(nereid-runtime PROPERTIES EXPORT_NAME runtime)
set_target_properties(nereid-runtime-c PROPERTIES EXPORT_NAME runtime-c)
install(TARGETS nereid nereid-c nereid-runtime nereid-runtime-c EXPORT Nereid
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS nereid-cli)
install(EXPORT Nereid NAMESPACE Nereid:: FILE NereidConfig.cmake DESTINATION ${package_folder})
# Each release keeps the API of all earlier ones, whatever its number.
write_basic_package_version_file(NereidConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/NereidConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/nereid.pc.in nereid.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/nereid.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# DLPack.h and the headers in subfolders are the library's own.
file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/nereid/*.h)
list(FILTER public_headers EXCLUDE REGEX "/DLPack.h$")
install(FILES ${public_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nereid)
install(FILES LICENSE NOTICE.md TYPE DOC)
install(DIRECTORY licenses TYPE DOC)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME nereid)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
include(CPack)
