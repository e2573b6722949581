target_sources(PollyUFC PRIVATE AliasChecks.cpp Calls.cpp CoreCost.cpp Extract.cpp Markers.cpp
  Sandbox.cpp Tags.cpp Timing.cpp Trip.cpp Versions.cpp)
