# A user's project. It takes PolyUFC from the git URL in SOURCE_URL, or else from an installation.
cmake_minimum_required(VERSION 3.25)
project(Downstream C)

if(SOURCE_URL)
  include(FetchContent)
  FetchContent_Declare(PollyUFC GIT_REPOSITORY ${SOURCE_URL} GIT_TAG ${SOURCE_TAG})
  FetchContent_MakeAvailable(PollyUFC)
else()
  find_package(PollyUFC 0.1 REQUIRED)
endif()

add_executable(product product.c)
target_link_libraries(product PRIVATE PollyUFC::PollyUFC)
pollyufc_target_options(product machine=broadwell "report=${PROJECT_BINARY_DIR}/a report.json")
