/* All that the inputs say, in the form that the page and the summary read. */
#ifndef POLLYUFC_TOOL_PAGE_DOCUMENT_H
#define POLLYUFC_TOOL_PAGE_DOCUMENT_H

#include "support/error.h"

#include <glib.h>
#include <jansson.h>

enum { POLLYUFC_SUMMARY_ROWS = 10 };

/* Each json_t is a list of objects. The regions are kept as text: as objects, they would fragment
 * the heap, and each further report would take longer to read. */
struct pollyufc_document {
  /* Each machine and policy that regions were decided for, with their totals and the longest. */
  json_t *settings;
  GString *rows;    /* For each region, a line of JSON with what the table shows. */
  GString *details; /* For each region, a line of JSON with the rest. */
  json_t *skipped;
  json_t *traces;
  json_t *sweeps;
  json_t *benchmarks;
  json_t *proofs;
  const char *source_dir; /* Sources under it are quoted. May be NULL. */
};

/* Reads files, and the .json and .csv files under folders. NULL if one cannot be read, or if there
 * are none. A foreign file is passed over with a warning, unless it was named. */
struct pollyufc_document *pollyufc_document_read(const char *const *inputs, const char *source_dir,
                                                 struct pollyufc_error *error);
void pollyufc_document_free(struct pollyufc_document *document);

/* One reader for each kind of input. They take the values that they know out of the JSON, and their
 * errors leave out the path. */
bool pollyufc_document_add_report(struct pollyufc_document *document, const char *path,
                                  json_t *report, struct pollyufc_error *error);
bool pollyufc_document_add_trace(struct pollyufc_document *document, const char *path,
                                 json_t *events, struct pollyufc_error *error);
bool pollyufc_document_add_proof(struct pollyufc_document *document, const char *path,
                                 json_t *results, struct pollyufc_error *error);
bool pollyufc_document_add_benchmark(struct pollyufc_document *document, const char *path,
                                     json_t *results, struct pollyufc_error *error);

/* This one reads the file itself, and its message names it. */
bool pollyufc_document_add_sweep(struct pollyufc_document *document, const char *path,
                                 struct pollyufc_error *error);

/* The two outputs. */
bool pollyufc_document_write_page(const struct pollyufc_document *document, const char *path,
                                  struct pollyufc_error *error);
void pollyufc_document_print_summary(const struct pollyufc_document *document);

/* The summary's figures. The caller owns the result. */
json_t *pollyufc_document_summary(const struct pollyufc_document *document);

typedef struct pollyufc_document pollyufc_document;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pollyufc_document, pollyufc_document_free)

#endif
