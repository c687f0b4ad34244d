add_subdirectory(cpu)
add_subdirectory(opencl)
add_subdirectory(vta)
