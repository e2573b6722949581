/* A mock sysfs for one test. */
#ifndef POLLYUFC_TEST_UNIT_MEASURE_TREE_H
#define POLLYUFC_TEST_UNIT_MEASURE_TREE_H

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

static inline int tree_make(void **state) {
  *state = g_dir_make_tmp("pollyufc-XXXXXX", NULL);
  return !*state || !g_setenv("POLLYUFC_SYSFS_ROOT", *state, TRUE);
}

static inline int entry_remove(const char *path, const struct stat *status, int kind,
                               struct FTW *walk) {
  (void)status;
  (void)kind;
  (void)walk;
  return remove(path);
}

static inline int tree_remove(void **state) {
  g_autofree char *root = *state;
  return nftw(root, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void tree_write(const char *folder, const char *name, const char *text) {
  g_autofree char *parent = g_build_filename(g_getenv("POLLYUFC_SYSFS_ROOT"), folder, NULL);
  g_autofree char *path = g_build_filename(parent, name, NULL);
  g_mkdir_with_parents(parent, 0755);
  remove(path);
  g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
}

#define TREE_TEST(name) cmocka_unit_test_setup_teardown(name, tree_make, tree_remove)

#endif
