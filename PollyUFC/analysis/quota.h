/* Runs isl under an operation quota, with errors returned and not fatal. */
#ifndef POLLYUFC_ANALYSIS_QUOTA_H
#define POLLYUFC_ANALYSIS_QUOTA_H

#include <isl/ctx.h>
#include <isl/options.h>

/* What the context had before. */
struct pollyufc_quota {
  isl_ctx *ctx;
  unsigned long operations;
  int on_error;
};

/* To isl 0 means no limit; here it means no work. */
static inline void pollyufc_quota_renew(isl_ctx *ctx, unsigned long operations) {
  isl_ctx_reset_error(ctx);
  isl_ctx_reset_operations(ctx);
  isl_ctx_set_max_operations(ctx, operations ? operations : 1);
}

static inline struct pollyufc_quota pollyufc_quota_begin(isl_ctx *ctx, unsigned long operations) {
  struct pollyufc_quota saved = {ctx, isl_ctx_get_max_operations(ctx),
                                 isl_options_get_on_error(ctx)};
  isl_options_set_on_error(ctx, ISL_ON_ERROR_CONTINUE);
  pollyufc_quota_renew(ctx, operations);
  return saved;
}

static inline void pollyufc_quota_end(struct pollyufc_quota saved) {
  isl_ctx_reset_error(saved.ctx);
  isl_ctx_reset_operations(saved.ctx);
  isl_ctx_set_max_operations(saved.ctx, saved.operations);
  isl_options_set_on_error(saved.ctx, saved.on_error);
}

#endif
