# With fuzzer-no-link in POLLYUFC_SANITIZER these are libFuzzer's targets. In any other build they
# replay their seeds as a test, so that they keep working.
function(pollyufc_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SEEDS;LIBRARIES")
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE ${arg_LIBRARIES})
  if(POLLYUFC_SANITIZER MATCHES "fuzzer")
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
  endif()
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${arg_SEEDS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
endfunction()

pollyufc_fuzz_target(journal SEEDS two-domains LIBRARIES pollyufc_governor)
pollyufc_fuzz_target(protocol SEEDS join-and-post hold-and-pause LIBRARIES pollyufc_governor)
pollyufc_fuzz_target(summary SEEDS atax-parallel gemm-tiled jacobi-2d lu LIBRARIES pollyufc_model)
