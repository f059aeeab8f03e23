# What `cmake --install` copies, and the .deb that CPack makes of it. No installed file names the
# prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

# Dependencies outside the system's folders, as in a conda environment, must still be found.
set_target_properties(weft weft_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS weft)
install(TARGETS weft_shared EXPORT weft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY api/include/weft TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
install(EXPORT weft NAMESPACE weft:: FILE weftConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(weftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/weftConfigVersion.cmake DESTINATION ${package_folder})

# These stay side by side, as in the source tree, so that their links to each other hold.
set(share ${CMAKE_INSTALL_DATADIR}/weft)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE environment.yml DESTINATION ${share})
install(DIRECTORY docs examples DESTINATION ${share} PATTERN build EXCLUDE
        PATTERN "*.py" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                   WORLD_READ WORLD_EXECUTE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/schema DESTINATION ${share})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/weft RENAME copyright)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Weft maintainers")
  string(CONCAT CPACK_PACKAGE_DESCRIPTION
      "Weft says how long a training step takes on a given NVLink and InfiniBand\n"
      "fabric, why, and what another topology, algorithm or layout would change.\n"
      "This package has the weft command, the C++ library, the manual and examples.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
      GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  include(CPack)
endif()
