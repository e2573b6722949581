target_sources(PollyUFC PRIVATE Schedule.cpp)
