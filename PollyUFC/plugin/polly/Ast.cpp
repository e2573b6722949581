#include "plugin/polly/Ast.h"

#include "plugin/polly/Options.h"
#include "plugin/polly/ScopNest.h"
#include "plugin/polly/Tuning.h"

#include "polly/ScopInfo.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using polly::IslAstInfo;

namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization): this is how LLVM registers options.
cl::opt<unsigned long> Quota("pollyufc-ast-quota", cl::init(30000000),
                             cl::desc("isl operations for generating the loops of a SCoP"));
// NOLINTEND(bugprone-throwing-static-initialization)

/// Polly would fork at each outermost loop without dependences, however short, and knows nothing of
/// the buffers that the tuner added. \p User is the name of the iterator to fork at, or null.
isl_bool chooseForks(isl_ast_node *Node, void *User) {
  if (isl_ast_node_get_type(Node) == isl_ast_node_mark) {
    isl::id Mark = isl::manage(isl_ast_node_mark_get_id(Node));
    if (Mark.get_name() != POLLYUFC_PARALLEL_MARK)
      return isl_bool_true;
    std::string Iterator = "c" + std::to_string(pollyufc_parallel_mark_depth(Mark.get()));
    isl::ast_node Marked = isl::manage(isl_ast_node_mark_get_node(Node));
    isl_ast_node_foreach_descendant_top_down(Marked.get(), chooseForks, &Iterator);
    return isl_bool_false;
  }
  IslAstInfo::IslAstUserPayload *Payload = IslAstInfo::getNodePayload(isl::manage_copy(Node));
  if (Payload && isl_ast_node_get_type(Node) == isl_ast_node_for) {
    isl::ast_expr Iterator = isl::manage(isl_ast_node_for_get_iterator(Node));
    Payload->IsOutermostParallel = User && *static_cast<std::string *>(User) == Iterator.to_C_str();
    Payload->IsInnermostParallel = false;
    Payload->IsReductionParallel = false;
  }
  return isl_bool_true;
}

/// Polly tells LLVM of the innermost loops without dependences. \p User is those.
isl_bool findVectorLoops(isl_ast_node *Node, void *User) {
  const auto &Deps = *static_cast<const polly::Dependences *>(User);
  IslAstInfo::IslAstUserPayload *Payload = IslAstInfo::getNodePayload(isl::manage_copy(Node));
  if (Payload && isl_ast_node_get_type(Node) == isl_ast_node_for && Payload->IsInnermost)
    Payload->IsParallel = Payload->IsInnermostParallel = Deps.isParallel(
        Payload->Build.get_schedule().get(), pollyufc::getOrderingDependences(Deps).release());
  return isl_bool_true;
}

/// Dependences that ran out of quota at once. Given real ones, Polly's generator also finds each
/// loop's least dependence distance, which it only prints, and which can take many minutes.
polly::DependenceAnalysis::Result makeUnknownDependences(polly::Scop &S) {
  SaveAndRestore Operations(
      pollyufc::getPollyOption<int>("polly-dependences-computeout").getValue(), 1);
  polly::DependenceAnalysis::Result Unknown = polly::runDependenceAnalysis(S);
  Unknown.getDependences(polly::Dependences::AL_Statement);
  return Unknown;
}

/// Has isl alone generate the loops, to see that it comes to an end.
bool dryRun(polly::Scop &S) {
  isl::ast_build Build = isl::ast_build::from_context(S.getContext());
  isl::schedule Schedule = S.getScheduleTree();
  pollyufc_quota Step = pollyufc_step_begin(S.getIslCtx().get(), Quota);
  isl_ast_node_free(isl_ast_build_node_from_schedule(Build.get(), Schedule.release()));
  return pollyufc_step_end(Step);
}

/// Polly aborts if isl fails while it makes the run-time check, which is far within the default
/// quota.
std::unique_ptr<IslAstInfo> buildWithinQuota(polly::Scop &S) {
  polly::DependenceAnalysis::Result Deps = makeUnknownDependences(S);
  if (Quota.getNumOccurrences() > 0)
    return dryRun(S) ? polly::runIslAstGen(S, Deps) : nullptr;
  pollyufc_quota Step = pollyufc_step_begin(S.getIslCtx().get(), Quota);
  std::unique_ptr<IslAstInfo> Ast = polly::runIslAstGen(S, Deps);
  if (!is_contained({isl_error_none, isl_error_quota}, isl_ctx_last_error(Step.ctx)))
    reportFatalInternalError(isl_ctx_last_error_msg(Step.ctx));
  return pollyufc_step_end(Step) ? std::move(Ast) : nullptr;
}

} // namespace

std::unique_ptr<IslAstInfo>
pollyufc::buildAst(polly::Scop &S, polly::DependenceAnalysis::Result &Deps, bool IsTuned) {
  std::unique_ptr<IslAstInfo> Ast = buildWithinQuota(S);
  if (!Ast)
    return nullptr;
  isl_ast_node_foreach_descendant_top_down(Ast->getAst().get(), chooseForks, nullptr);
  if (!IsTuned)
    if (const polly::Dependences &Known = Deps.getDependences(polly::Dependences::AL_Statement);
        Known.hasValidDependences())
      isl_ast_node_foreach_descendant_top_down(Ast->getAst().get(), findVectorLoops,
                                               const_cast<polly::Dependences *>(&Known));
  return Ast;
}
