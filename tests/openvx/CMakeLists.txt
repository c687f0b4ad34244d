find_package(OpenCL REQUIRED)

keener_test(openvx
  SOURCES colour_test.cpp features_test.cpp filters_test.cpp geometry_test.cpp graph_test.cpp
          import_test.cpp interop_test.cpp neural_test.cpp objects_test.cpp pointwise_test.cpp
          statistics_test.cpp user_kernel_test.cpp
  USES openvx keener_api OpenCL::OpenCL)
target_compile_definitions(openvx_test PRIVATE CL_TARGET_OPENCL_VERSION=120
  FASHION_MODEL="${PROJECT_SOURCE_DIR}/examples/fashion/fashion.onnx")

foreach(set portable avx2)
  if(TARGET keener_kernels_${set})
    add_test(NAME openvx_${set} COMMAND openvx_test --gtest_brief=1 --gtest_filter=Sizes/*:Colour*:Features*:Neural*)
    set_tests_properties(openvx_${set} PROPERTIES ENVIRONMENT KEENER_ISA=${set})
  endif()
endforeach()
