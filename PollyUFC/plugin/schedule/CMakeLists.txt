target_sources(PollyUFC PRIVATE Ast.cpp LoopMarks.cpp Problem.cpp Schedule.cpp)
target_link_libraries(PollyUFC PRIVATE pollyufc_tuning)
