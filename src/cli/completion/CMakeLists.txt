target_sources(keener_cli PRIVATE candidates.cpp completion.cpp)

file(GLOB scripts scripts/*)
set_source_files_properties(completion.cpp TARGET_DIRECTORY keener_cli PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/scripts
  OBJECT_DEPENDS "${scripts}")
