/* The one sentence that a run ends in. */
#ifndef POLLYUFC_TOOL_FORMATS_VERDICT_H
#define POLLYUFC_TOOL_FORMATS_VERDICT_H

#include <jansson.h>

/* Of an answer (answer.h) that has all but its verdict. The caller frees it with g_free. */
char *pollyufc_verdict_word(const json_t *answer, const json_t *events);

#endif
