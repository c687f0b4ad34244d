find_package(nlohmann_json REQUIRED)
find_path(CURL_HEADERS curl/curl.h REQUIRED)

keener_room(vta
  SOURCES card/card.cpp card/core.cpp card/footprint.cpp card/race_check.cpp card/stream.cpp
          card/tasks.cpp card/timeline.cpp disassembler.cpp encoding.cpp queue.cpp
          compiler/adapt.cpp compiler/assembler.cpp compiler/emit.cpp compiler/ending.cpp
          compiler/finish.cpp compiler/layer.cpp compiler/packing.cpp compiler/patches.cpp
          compiler/tiling.cpp vta_device.cpp
          link/http_client.cpp link/local_link.cpp link/remote_link.cpp link/workspace.cpp
  USES keener_kernels keener_runtime ${CMAKE_DL_LIBS})
target_include_directories(keener_vta SYSTEM PRIVATE ${CURL_HEADERS})
target_link_libraries(keener_vta PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
