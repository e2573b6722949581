target_sources(pollyufc PRIVATE experiment.c prove.c)

add_library(pollyufc_proof_programs OBJECT)
pollyufc_embed(pollyufc_proof_programs pollyufc_proof_programs programs/programs.c)
target_link_libraries(pollyufc PRIVATE pollyufc_proof_programs)
