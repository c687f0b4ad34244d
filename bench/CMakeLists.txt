add_executable(keener_peak peak.cpp)
target_link_libraries(keener_peak PRIVATE keener_cpu)

add_executable(keener_bad_start bad_start.cpp)
target_include_directories(keener_bad_start PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(keener_bad_start PRIVATE keener_tune)

add_executable(keener_load load.cpp)
target_link_libraries(keener_load PRIVATE keener_base)

add_executable(keener_card_load card_load.cpp)
target_link_libraries(keener_card_load PRIVATE keener_api keener_data)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  add_library(keener_hide_avx512 MODULE hide_avx512.cpp)
endif()
