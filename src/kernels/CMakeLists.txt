keener_room(kernels SOURCES dispatch.cpp)

# keener_compile_kernels(TARGET NAME SOURCES file... FLAGS flag...): into the namespace NAME.
function(keener_compile_kernels target name)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "SOURCES;FLAGS")
  add_library(${target} OBJECT ${given_SOURCES})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE KEENER_ISA=${name})
  # Only multiply_add may fuse: otherwise an element's bits could depend on which copy of a loop
  # the compiler gave it to.
  target_compile_options(${target} PRIVATE
    -O2 -ffp-contract=off -fno-math-errno -fno-exceptions -fno-tree-vectorize -falign-loops=32
    ${given_FLAGS})
  target_sources(keener_kernels PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# keener_instruction_set(NAME flag...): has every kernel.
function(keener_instruction_set name)
  keener_compile_kernels(keener_kernels_${name} ${name} FLAGS ${ARGN} SOURCES
    balance.cpp bytes.cpp depthwise.cpp dot.cpp finish_sums.cpp halves.cpp map.cpp multiply.cpp
    multiply_row.cpp normalize.cpp paired_tiles.cpp peak.cpp pool.cpp pool_bytes.cpp reduce.cpp
    resize.cpp table.cpp transpose.cpp vta.cpp winograd.cpp winograd_compact.cpp winograd_words.cpp)
endfunction()

# keener_dot_extension(NAME flag...): adds only dot products to a set.
function(keener_dot_extension name)
  keener_compile_kernels(keener_dots_${name} ${name} FLAGS ${ARGN} SOURCES
    depthwise_dots.cpp dot.cpp)
endfunction()

# g++ otherwise leaves independent chains of instructions one after the other.
set_source_files_properties(map.cpp normalize.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")

keener_instruction_set(portable -DKEENER_PORTABLE)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(avx2_flags -mavx2 -mfma -mf16c)
  set(avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  keener_instruction_set(avx2 ${avx2_flags})
  keener_dot_extension(avxvnni ${avx2_flags} -mavxvnni)
  keener_instruction_set(avx512 ${avx512_flags})
  keener_dot_extension(avx512vnni ${avx512_flags} -mavx512vnni)
  keener_dot_extension(avx512bf16 ${avx512_flags} -mavx512vnni -mavx512bf16)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  keener_instruction_set(neon)
  keener_dot_extension(neondot -march=armv8.2-a+dotprod)
endif()
