keener_room(api
  SOURCES devices.cpp inputs.cpp inspect.cpp loaded_model.cpp schedule_report.cpp session.cpp
  USES keener_bank keener_cpu keener_formats keener_opencl keener_passes keener_vta)
add_library(keener::keener ALIAS keener_api)
set_source_files_properties(session.cpp PROPERTIES
  COMPILE_DEFINITIONS KEENER_VERSION="${PROJECT_VERSION}")
