cmake_minimum_required(VERSION 3.25)
project(Lto C)

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(kernel STATIC ../kernel.c)
file(TOUCH ${PROJECT_BINARY_DIR}/empty.c)
add_executable(program ${PROJECT_BINARY_DIR}/empty.c)
target_link_libraries(program PRIVATE kernel)
