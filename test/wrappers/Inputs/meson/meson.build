project('kernel', 'c', default_options: ['buildtype=release', 'werror=true'])
executable('program', link_with: shared_library('kernel', '../kernel.c'), install: true)
