include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(LibArchive)
find_dependency(SQLite3)
find_dependency(Threads)
find_dependency(ZLIB)

include(${CMAKE_CURRENT_LIST_DIR}/keener-targets.cmake)
