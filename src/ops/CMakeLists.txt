find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(leptonica REQUIRED lept)
# The name that its runtime package has, such as liblept.so.5.
file(REAL_PATH ${leptonica_LINK_LIBRARIES} leptonica_file)
string(REGEX MATCH "lib[a-z]+\\.so\\.[0-9]+" leptonica_name ${leptonica_file})

keener_room(ops
  SOURCES
    # What operators share.
    axes.cpp coding.cpp elements.cpp expansion.cpp formula.cpp fourier.cpp grid_sampler.cpp
    heads.cpp indices.cpp operator.cpp registry.cpp rows.cpp rules.cpp sampling.cpp take.cpp
    taps.cpp tracking.cpp window.cpp
    # The families.
    arithmetic.cpp attention.cpp bit.cpp cast.cpp control.cpp convolution.cpp custom.cpp
    detection.cpp einsum.cpp gather.cpp generate.cpp image_decoder.cpp join.cpp linear_algebra.cpp
    linear_attention.cpp logic.cpp loss.cpp matmul.cpp microsoft.cpp microsoft_attention.cpp
    microsoft_quantized.cpp norm.cpp normalize.cpp pad.cpp phases.cpp pool.cpp quantize.cpp
    quantized_linear.cpp random.cpp recurrence.cpp recurrent.cpp reduce.cpp region.cpp reshape.cpp
    resize.cpp scan.cpp scatter.cpp search.cpp select.cpp sequence.cpp signal.cpp slice.cpp
    text.cpp transformer.cpp transpose.cpp unary.cpp warp.cpp windows_to_image.cpp
  USES keener_graph ${CMAKE_DL_LIBS})
target_include_directories(keener_ops SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})
# Its header defines macros with common names.
set_source_files_properties(image_decoder.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS KEENER_LEPTONICA="${leptonica_name}")
