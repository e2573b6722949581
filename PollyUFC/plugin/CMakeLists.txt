add_library(PollyUFC MODULE
  Annotations.cpp
  Driver.cpp
  Nest.cpp
  Plugin.cpp
  Refusal.cpp
  Session.cpp
  Settings.cpp
  SizeValues.cpp
  emit/Calls.cpp
  emit/Site.cpp
  loops/AffineBuilder.cpp
  loops/ArrayShapes.cpp
  loops/Edges.cpp
  loops/LoopFacts.cpp
  loops/LoopNest.cpp
  loops/LoopSearch.cpp
  loops/LoopStage.cpp
  loops/OpenMP.cpp
  loops/Polynomial.cpp
  loops/Reloads.cpp
  loops/TripCount.cpp
  loops/WorkBound.cpp
  output/Figures.cpp
  output/Printer.cpp
  output/Remarks.cpp
  output/Report.cpp
  scop/Draft.cpp
  scop/PhaseMarkers.cpp
  scop/ScopNest.cpp
  scop/ScopStage.cpp
  scop/Simplification.cpp)
# Polly's isl classes change their layout with NDEBUG, so it must match LLVM's.
target_compile_options(PollyUFC PRIVATE $<IF:$<BOOL:${LLVM_ENABLE_ASSERTIONS}>,-UNDEBUG,-DNDEBUG>)
# The time goes to isl and LLVM, and this much optimization halves the build.
target_compile_options(PollyUFC PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(PollyUFC PRIVATE pollyufc_analysis pollyufc_model pollyufc_llvm)
target_link_options(PollyUFC PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)

add_subdirectory(schedule)
add_subdirectory(core)
