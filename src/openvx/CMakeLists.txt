keener_room(openvx
  SOURCES api/boundary.cpp api/containers.cpp api/context.cpp api/graph.cpp api/image.cpp
          api/immediate.cpp api/kernel.cpp api/node.cpp api/nodes.cpp api/scalars.cpp
          api/standard_node.cpp api/tables.cpp api/tensor.cpp
          graph/bands.cpp graph/catalog.cpp graph/flow.cpp graph/graph.cpp graph/kernel.cpp
          graph/node.cpp graph/plan.cpp graph/user_kernel.cpp graph/validation.cpp
          models/custom.cpp models/imported.cpp models/tensors.cpp
          nodes/channels.cpp nodes/colour.cpp nodes/filters.cpp nodes/image_to_tensor.cpp
          nodes/pointwise.cpp nodes/scale.cpp nodes/statistics.cpp nodes/strips.cpp
          nodes/table.cpp nodes/warps.cpp nodes/window.cpp
          objects/block.cpp objects/containers.cpp objects/context.cpp objects/data.cpp
          objects/form.cpp objects/format.cpp objects/image.cpp objects/patch.cpp
          objects/reference.cpp objects/status.cpp objects/tables.cpp objects/tensor.cpp
          pixels/dispatch.cpp
  USES keener_api ${CMAKE_DL_LIBS})

# keener_pixel_loops(NAME file...): compiles them once for each instruction set. Unlike the engine's
# kernels, they count on the compiler's vectoriser.
function(keener_pixel_loops name)
  foreach(set portable avx2 avx512 neon)
    if(TARGET keener_kernels_${set})
      set(target keener_${name}_loops_${set})
      add_library(${target} OBJECT ${ARGN})
      target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
      target_compile_definitions(${target} PRIVATE KEENER_ISA=${set})
      target_compile_options(${target} PRIVATE
        $<TARGET_PROPERTY:keener_kernels_${set},COMPILE_OPTIONS> -fno-trapping-math)
      if(NOT KEENER_SANITIZE)
        target_compile_options(${target} PRIVATE -O3 -ftree-vectorize)
      endif()
      target_sources(keener_openvx PRIVATE $<TARGET_OBJECTS:${target}>)
      set_property(TARGET keener_openvx APPEND PROPERTY LOOPS_${set} $<TARGET_OBJECTS:${target}>)
    endif()
  endforeach()
endfunction()

keener_pixel_loops(pixel pixels/colour.cpp pixels/filters.cpp pixels/pointwise.cpp
                         pixels/sampling.cpp pixels/statistics.cpp)
add_subdirectory(nodes/features)
add_subdirectory(nodes/neural)
add_subdirectory(nodes/pyramids)

# The names are those of Khronos's sample, without versions, so that its programs find these.
add_library(openvx SHARED library.cpp)
target_link_libraries(openvx PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,keener_openvx>)
target_include_directories(openvx PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(openvx PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                   LINKER:--gc-sections LINKER:-z,nodelete)
add_library(keener::openvx ALIAS openvx)

add_library(vxu SHARED library.cpp)
target_link_libraries(vxu PUBLIC openvx)
target_link_options(vxu PRIVATE LINKER:--no-as-needed)
set_target_properties(openvx vxu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                                            INSTALL_RPATH $ORIGIN)
