# `cpack`: all that `cmake --install` installs, as one Debian package.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Keener project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs, tunes and serves trained neural networks")
set(CPACK_PACKAGE_DESCRIPTION "The keener command, and the libraries for C++ and OpenVX.")
set(CPACK_STRIP_FILES ON)
# Otherwise the builder's umask decides.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded on demand, and what a program that links the static libraries needs.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libcurl4, ocl-icd-libopencl1, libarchive-dev, libfmt-dev, libsqlite3-dev, zlib1g-dev")

include(CPack)
