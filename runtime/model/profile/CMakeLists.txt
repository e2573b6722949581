target_sources(pollyufc_model PRIVATE
  curve.c doubt.c fit.c format.c host.c keys.c lookup.c machine.c parse.c provenance.c)

add_library(pollyufc_profiles OBJECT)
pollyufc_embed(pollyufc_profiles pollyufc_profile_generic generic.ini)
set(declarations "")
set(rows "")
foreach(name bergamo broadwell broadwell-de clearwaterforest emeraldrapids genoa graniterapids
    graniterapids-d haswell-ep icelake-d icelake-sp raptorlake sapphirerapids sierraforest skylake-sp
    turin turin-dense)
  string(MAKE_C_IDENTIFIER pollyufc_profile_${name} symbol)
  pollyufc_embed(pollyufc_profiles ${symbol} ${PROJECT_SOURCE_DIR}/runtime/machines/${name}.ini)
  string(APPEND declarations "extern const char ${symbol}[];\n")
  string(APPEND rows "{\"${name}\", ${symbol}},\n")
endforeach()
file(CONFIGURE OUTPUT built_ins.inc
  CONTENT "${declarations}static const struct built_in built_ins[] = {\n${rows}};\n")
target_include_directories(pollyufc_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_sources(pollyufc_model PRIVATE $<TARGET_OBJECTS:pollyufc_profiles>)
