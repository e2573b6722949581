/* cmocka, with the headers that must come before it, and a scratch folder for each test. */
#ifndef POLLYUFC_TEST_UNIT_GOVERNOR_TEST_H
#define POLLYUFC_TEST_UNIT_GOVERNOR_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

static inline void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part))
    fail_msg("'%s' lacks '%s'", text, part);
}

/* The test's state is the folder's path. */
static inline int scratch_make(void **state) {
  *state = g_dir_make_tmp("pollyufc-XXXXXX", NULL);
  return *state == NULL;
}

static inline int scratch_remove_entry(const char *path, const struct stat *status, int type,
                                       struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

static inline int scratch_remove(void **state) {
  g_autofree char *folder = *state;
  return nftw(folder, scratch_remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_make, scratch_remove)

static inline void scratch_write(const char *folder, const char *file, const char *text) {
  g_autofree char *path = g_build_filename(folder, file, NULL);
  g_autofree char *parent = g_path_get_dirname(path);
  assert_int_equal(g_mkdir_with_parents(parent, 0755), 0);
  assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

#endif
