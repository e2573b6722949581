include_directories(. include)
pollyufc_add_present(model governor measure client)
