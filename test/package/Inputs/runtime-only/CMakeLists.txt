# A user's project that calls the runtime by hand, with any compiler.
cmake_minimum_required(VERSION 3.25)
project(RuntimeOnly C)

find_package(PollyUFC 0.1 REQUIRED COMPONENTS Runtime)
foreach(library Runtime RuntimeStatic)
  add_executable(with${library} by_hand.c)
  target_link_libraries(with${library} PRIVATE PollyUFC::${library})
endforeach()
