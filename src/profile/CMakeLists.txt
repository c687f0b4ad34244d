find_package(nlohmann_json REQUIRED)
find_path(LEVEL_ZERO_HEADERS level_zero/zet_api.h REQUIRED)

add_subdirectory(layer)

keener_room(profile
  SOURCES collect.cpp embedded.cpp events.cpp intervals.cpp offload.cpp recording.cpp roofs.cpp
          rows.cpp spool.cpp verdict.cpp
          page.cpp result_folder.cpp summary.cpp trace_file.cpp
          sources/drm.cpp sources/level_zero.cpp sources/npu.cpp sources/nvml.cpp sources/quota.cpp
          sources/source.cpp sources/threads.cpp
  USES keener_api keener_bind nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(keener_profile SYSTEM PRIVATE ${LEVEL_ZERO_HEADERS})

file(GLOB page_files CONFIGURE_DEPENDS page/*)
set(layer_folder ${CMAKE_CURRENT_BINARY_DIR}/layer)
set_source_files_properties(embedded.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/page;${layer_folder}"
  OBJECT_DEPENDS "${page_files};${layer_folder}/libkeener_opencl_layer.so")
add_dependencies(keener_profile keener_opencl_layer)
