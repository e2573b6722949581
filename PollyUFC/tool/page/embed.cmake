# Run as a script: writes OUTPUT, a C file that defines the string SYMBOL as the files of INPUTS.
set(hex "")
foreach(input IN LISTS INPUTS)
  file(READ ${input} part HEX)
  string(APPEND hex "${part}0a")
endforeach()
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE ${OUTPUT} "const char ${SYMBOL}[] = \"${escaped}\";\n")
