find_package(OpenCL REQUIRED)

keener_test(openvx
  SOURCES colour_test.cpp features_test.cpp filters_test.cpp geometry_test.cpp graph_test.cpp
          import_test.cpp interop_test.cpp neural_test.cpp objects_test.cpp pointwise_test.cpp
          statistics_test.cpp user_kernel_test.cpp
  USES openvx keener_api OpenCL::OpenCL)
target_compile_definitions(openvx_test PRIVATE CL_TARGET_OPENCL_VERSION=120
  FASHION_MODEL="${PROJECT_SOURCE_DIR}/examples/fashion/fashion.onnx")

foreach(set portable avx2 avx512 neon)
  get_target_property(objects keener_openvx LOOPS_${set})
  if(NOT objects)
    continue()
  endif()
  add_test(NAME openvx_${set}_symbols
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DSET=${set} -DENTRY=2vx9loops_for
            "-DOBJECTS=${objects}" -P ${PROJECT_SOURCE_DIR}/tests/kernels/check_symbols.cmake)
  # It is only a cap, so a CPU without the set repeats another.
  add_test(NAME openvx_${set}
    COMMAND openvx_test --gtest_brief=1 --gtest_filter=Sizes/*:Colour*:Features*:Neural*)
  set_tests_properties(openvx_${set} PROPERTIES ENVIRONMENT KEENER_ISA=${set})
endforeach()
