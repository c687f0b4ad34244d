include(${PROJECT_SOURCE_DIR}/cmake/protobuf.cmake)
keener_schemas(keener_serve_schemas SCHEMAS serve/control.proto serve/model_config.proto)

find_package(Boost 1.81 CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
# Its CMake package would demand the libraries of its own HTTP server and client too.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# keener_serve_batch(NAME file...): files that are compiled as one, since they share large headers.
function(keener_serve_batch name)
  target_sources(keener_serve PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${name})
endfunction()

keener_room(serve USES keener_api keener_data keener_net keener_serve_schemas)
set_target_properties(keener_serve PROPERTIES UNITY_BUILD_MODE GROUP)
keener_serve_batch(schedule
  schedule/merge.cpp schedule/policy.cpp schedule/run_times.cpp schedule/scheduler.cpp)
keener_serve_batch(requests
  datatypes.cpp failure.cpp gate.cpp inference.cpp inflate.cpp metrics.cpp network_thread.cpp
  request.cpp request_check.cpp server.cpp service.cpp statistics.cpp)
keener_serve_batch(models
  control.cpp models/config.cpp models/loader.cpp models/reconcile.cpp models/repository.cpp
  models/signature.cpp models/sources.cpp models/warm_up.cpp)
keener_serve_batch(json http/json_request.cpp http/response.cpp http/routes.cpp http/url.cpp)
keener_serve_batch(http
  http/channel.cpp http/connection.cpp http/http_server.cpp http/inference_connection.cpp)
keener_serve_batch(grpc grpc/call.cpp grpc/grpc_server.cpp grpc/infer_codec.cpp grpc/methods.cpp)

target_link_libraries(keener_serve PRIVATE Boost::headers nlohmann_json::nlohmann_json
                                           simdjson::simdjson ZLIB::ZLIB PkgConfig::prometheus)
target_include_directories(keener_serve SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
