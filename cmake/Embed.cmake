# pollyufc_embed(TARGET SYMBOL FILE...) adds to a target the C string SYMBOL, which holds the files,
# each with a newline after it. The build runs this file as a script to write it.
function(pollyufc_embed target symbol)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  add_custom_command(OUTPUT ${symbol}.c
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} "-DINPUTS=${ARGN}"
      -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_FILE} ${ARGN} VERBATIM)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(hex "")
  foreach(input IN LISTS INPUTS)
    file(READ ${input} part HEX)
    string(APPEND hex "${part}0a")
  endforeach()
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(WRITE ${SYMBOL}.c "const char ${SYMBOL}[] = \"${escaped}\";\n")
endif()
