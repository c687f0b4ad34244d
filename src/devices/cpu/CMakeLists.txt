keener_room(cpu
  SOURCES attention.cpp bands.cpp batch_slices.cpp blocks.cpp border_pieces.cpp byte_lines.cpp
          byte_windows.cpp cast.cpp cell_source.cpp cell_weights.cpp chain.cpp compact_winograd.cpp
          computed_dots.cpp convolution.cpp copy.cpp
          cpu_device.cpp depthwise_convolution.cpp direct_convolution.cpp fusion.cpp
          grid_sample.cpp image.cpp implementation.cpp layer_norm.cpp machine.cpp matmul.cpp
          narrow_product.cpp packing.cpp pairing.cpp pipeline.cpp pipeline_schedules.cpp pool.cpp
          quantized_chain.cpp quantized_linear.cpp recurrence.cpp reduce.cpp resize.cpp
          roi_align.cpp search_space.cpp softmax.cpp tiling.cpp transposed_convolution.cpp
          vector_copy.cpp winograd_convolution.cpp word_winograd.cpp
  USES keener_kernels keener_runtime)
# Each implementation calls its functions by the same names.
set_target_properties(keener_cpu PROPERTIES UNITY_BUILD OFF)
