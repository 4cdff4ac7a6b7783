#include "Contexts.h"
#include "nereid/Dialect/Dialect.h"
#include "nereid/Target/CodeGen.h"

#include <atomic>

namespace nereid::compiler {

static constexpr int kMostUses = 32;

struct BorrowedContext::Pooled {
  Pooled() {
    mlir::DialectRegistry registry;
    registry.insert<ir::NereidDialect>();
    ir::registerUpstreamDialects(registry);
    target::registerTranslations(registry);
    context.appendDialectRegistry(registry);
    context.printOpOnDiagnostic(false);
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  int uses = 0;
};

/// No lock guards them, so a fork can't leave one held.
static std::array<std::atomic<BorrowedContext::Pooled *>, 8> idle;

BorrowedContext::BorrowedContext() {
  for (auto &slot : idle)
    if (!pooled)
      pooled.reset(slot.exchange(nullptr));
  if (!pooled)
    pooled = std::make_unique<Pooled>();
}

BorrowedContext::~BorrowedContext() {
  if (++pooled->uses >= kMostUses)
    return;
  for (auto &slot : idle)
    if (pooled)
      pooled.reset(slot.exchange(pooled.release()));
}

mlir::MLIRContext &BorrowedContext::operator*() const { return pooled->context; }

} // namespace nereid::compiler
