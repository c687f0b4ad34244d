# It is loaded into other people's programs, so it brings its own C++ library and shows no symbol
# of it, and is never built for a sanitizer.
add_library(keener_opencl_layer MODULE
  layer.cpp pending.cpp ${PROJECT_SOURCE_DIR}/src/base/trace_log.cpp)
target_include_directories(keener_opencl_layer PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(keener_opencl_layer SYSTEM PRIVATE ${OPENCL_HEADERS})
target_compile_options(keener_opencl_layer PRIVATE -fno-sanitize=all)
target_link_options(keener_opencl_layer PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                    -s LINKER:--gc-sections,-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
