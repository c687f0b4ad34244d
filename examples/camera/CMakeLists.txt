enable_language(C)

add_executable(keener_camera camera.c)
target_link_libraries(keener_camera PRIVATE keener::openvx)
