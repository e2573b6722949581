# The client that the lit tests in test/governor direct.
add_executable(governor_puppet ${PROJECT_SOURCE_DIR}/test/governor/Inputs/puppet.c)
target_link_libraries(governor_puppet PRIVATE pollyufc_governor)
