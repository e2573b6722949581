# `cpack` writes pollyufc-runtime, which needs no LLVM, and pollyufc, which adds the compiler side.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME pollyufc)
set(CPACK_PACKAGE_CONTACT "The PolyUFC developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# With DESTDIR, the systemd unit gets the final prefix and not that of the staging folder.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME pollyufc-runtime)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${templates}/debian/prerm
  ${templates}/debian/triggers)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION
  "The runtime library, the governor and the pollyufc command, for every node
that runs programs built with PolyUFC. The governor's service is not enabled.")

set(llvm ${POLLYUFC_LLVM_MAJOR})
set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME pollyufc)
set(CPACK_DEBIAN_COMPILER_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS "pollyufc-runtime (= ${PROJECT_VERSION}), clang-${llvm}")
set(CPACK_DEBIAN_COMPILER_PACKAGE_RECOMMENDS "libomp-${llvm}-dev, llvm-${llvm}")
set(CPACK_DEBIAN_COMPILER_PACKAGE_SUGGESTS
  "clang-tools-${llvm}, flang-${llvm}, mlir-${llvm}-tools, valgrind")
set(CPACK_DEBIAN_COMPILER_DESCRIPTION
  "The plugin for clang and flang ${llvm}, the compiler wrappers and the kernels
of pollyufc bench.")

include(CPack)
