target_sources(PollyUFC PRIVATE CoreCost.cpp)
