include_directories(. include)
# Before glibc 2.34, these are not part of libc.
link_libraries(pthread dl)
# The runtime's archive is made by `ld -r` and objcopy, which need machine code.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-fno-lto)

add_subdirectory(support)
add_subdirectory(model)
add_subdirectory(measure)
add_subdirectory(protocol)
add_subdirectory(governor)
add_subdirectory(client)
add_subdirectory(preload)
