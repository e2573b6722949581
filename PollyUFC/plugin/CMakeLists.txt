add_library(PollyUFC MODULE
  Driver.cpp
  Plugin.cpp
  core/AliasChecks.cpp
  core/CoreCost.cpp
  core/Extract.cpp
  core/Sandbox.cpp
  core/Tags.cpp
  core/Timing.cpp
  core/Trip.cpp
  core/Versions.cpp
  emit/Brackets.cpp
  emit/Calls.cpp
  emit/Lifetime.cpp
  emit/Linkage.cpp
  emit/Site.cpp
  emit/Unwinding.cpp
  loops/Addresses.cpp
  loops/AffineBuilder.cpp
  loops/ArrayShapes.cpp
  loops/CallNests.cpp
  loops/Edges.cpp
  loops/Estimates.cpp
  loops/Examine.cpp
  loops/InlinedCalls.cpp
  loops/Instrumentation.cpp
  loops/LoopFacts.cpp
  loops/LoopNest.cpp
  loops/LoopRegions.cpp
  loops/LoopSearch.cpp
  loops/Measures.cpp
  loops/OpenMP.cpp
  loops/Polynomial.cpp
  loops/Probe.cpp
  loops/Reloads.cpp
  loops/Sampling.cpp
  loops/TripCount.cpp
  loops/VisibleCallees.cpp
  loops/WorkBound.cpp
  output/Figures.cpp
  output/Printer.cpp
  output/Remarks.cpp
  output/Report.cpp
  output/ReportFile.cpp
  polly/Ast.cpp
  polly/Buffers.cpp
  polly/Errno.cpp
  polly/ExactSizes.cpp
  polly/Limit.cpp
  polly/LoopMarks.cpp
  polly/NewCode.cpp
  polly/Notes.cpp
  polly/PhaseMarkers.cpp
  polly/Phases.cpp
  polly/Profitability.cpp
  polly/Reschedule.cpp
  polly/Rounding.cpp
  polly/SampleRun.cpp
  polly/Schedule.cpp
  polly/ScopNest.cpp
  polly/StatementMarkers.cpp
  polly/Transplant.cpp
  polly/Workarounds.cpp
  region/CallSizes.cpp
  region/Nest.cpp
  region/Session.cpp
  region/SizeValues.cpp
  support/Annotations.cpp
  support/Callees.cpp
  support/LibraryCalls.cpp
  support/Refusal.cpp
  support/Settings.cpp)
# Polly's isl classes change their layout with NDEBUG, so it must match LLVM's.
target_compile_options(PollyUFC PRIVATE $<IF:$<BOOL:${LLVM_ENABLE_ASSERTIONS}>,-UNDEBUG,-DNDEBUG>)
# The time goes to isl and LLVM, and this much optimization halves the build.
target_compile_options(PollyUFC PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(PollyUFC PRIVATE pollyufc_tuning pollyufc_analysis pollyufc_model pollyufc_llvm)
target_link_options(PollyUFC PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
