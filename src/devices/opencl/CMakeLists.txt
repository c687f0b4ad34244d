find_path(OPENCL_HEADERS CL/cl.h REQUIRED)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)

# The kernels become string literals. That happens while configuring, which a change to one brings
# about, since the linter builds nothing.
file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
set(entries "")
foreach(file IN LISTS kernel_files)
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} text)
  string(APPEND entries "  if (name == \"${name}\") return R\"cl(${text})cl\";\n")
endforeach()
configure_file(embedded_files.cpp.in embedded_files.cpp @ONLY)

keener_room(opencl
  SOURCES attention.cpp binary_cache.cpp chain.cpp channelwise.cpp context.cpp convolution.cpp
          copy.cpp custom.cpp elements.cpp expression.cpp finish.cpp gather.cpp hardware.cpp
          images.cpp implementation.cpp kernel.cpp layer_norm.cpp library.cpp look_up.cpp
          machine.cpp matmul.cpp opencl_device.cpp panels.cpp product.cpp product_way.cpp queue.cpp
          recipe.cpp reduce.cpp resize.cpp roofs.cpp rows.cpp softmax.cpp source.cpp ways.cpp
          winograd.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp
  USES keener_runtime ${CMAKE_DL_LIBS})
target_include_directories(keener_opencl SYSTEM
  PUBLIC $<BUILD_INTERFACE:${OPENCL_HEADERS}> PRIVATE ${XXHASH_HEADERS})
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
