find_package(Boost 1.81 CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)

keener_room(nic
  SOURCES nic.cpp processing_logic.cpp query.cpp routes.cpp
  USES keener_serve keener_vta)
target_link_libraries(keener_nic PRIVATE Boost::headers nlohmann_json::nlohmann_json)
