find_package(nlohmann_json REQUIRED)

keener_room(api
  SOURCES devices.cpp inputs.cpp inspect.cpp loaded_model.cpp machine_report.cpp
          schedule_report.cpp session.cpp step_label.cpp
  USES keener_bank keener_cpu keener_formats keener_opencl keener_passes keener_vta)
target_link_libraries(keener_api PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
add_library(keener::keener ALIAS keener_api)
set_source_files_properties(session.cpp PROPERTIES
  COMPILE_DEFINITIONS KEENER_VERSION="${PROJECT_VERSION}")
