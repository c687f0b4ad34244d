find_path(OPENCL_HEADERS CL/cl.h REQUIRED)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)

keener_room(opencl
  SOURCES attention.cpp binary_cache.cpp chain.cpp channelwise.cpp context.cpp convolution.cpp
          copy.cpp custom.cpp elements.cpp expression.cpp finish.cpp gather.cpp hardware.cpp
          images.cpp implementation.cpp kernel.cpp layer_norm.cpp library.cpp look_up.cpp
          machine.cpp matmul.cpp opencl_device.cpp panels.cpp product.cpp product_way.cpp queue.cpp
          recipe.cpp reduce.cpp resize.cpp roofs.cpp rows.cpp softmax.cpp source.cpp
          staging.cpp streamed_attention.cpp ways.cpp winograd.cpp embedded.cpp
  USES keener_runtime ${CMAKE_DL_LIBS})
target_include_directories(keener_opencl SYSTEM
  PUBLIC $<BUILD_INTERFACE:${OPENCL_HEADERS}> PRIVATE ${XXHASH_HEADERS})

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.cl)
set_source_files_properties(embedded.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/kernels
  OBJECT_DEPENDS "${kernel_files}")
