lib_LTLIBRARIES = libkernel.la
libkernel_la_SOURCES = kernel.cpp
