include_directories(${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/include
  ${PROJECT_SOURCE_DIR}/PollyUFC)

# pollyufc_unit_test(NAME SOURCES file... LIBRARIES target...) adds a cmocka program to CTest.
function(pollyufc_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} PkgConfig::CMOCKA m)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

foreach(part support traffic roofline core library governor client measure calibrate bench)
  add_subdirectory(unit/${part})
endforeach()
add_subdirectory(fuzz)
if(POLLYUFC_PLUGIN)
  add_subdirectory(unit/analysis)
  add_subdirectory(unit/tuning)
endif()

cmake_path(GET POLLYUFC_FILECHECK PARENT_PATH POLLYUFC_LLVM_TOOLS_DIR)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${POLLYUFC_LIT} -sv --show-unsupported ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(lit PROPERTIES TIMEOUT 1500 RUN_SERIAL ON)
