#include "StoredTable.h"

#include "Flatten.h"

#include <numeric>

namespace nereid::ops {

static void checkVector(const OperatorCall &op, const char *role, const Tensor &table,
                        const EmbeddingOptions &options, const Tables &tables) {
  if (table.rank() != 1 || table.shape()[0] != tables.elements() || !table.isContiguous())
    op.refuse(Error::Kind::Value, std::string(role) + " must be a contiguous vector of " +
                                      std::to_string(tables.elements()) + " elements, not " +
                                      describe(table.shape()));
  const char *unsupported = options.bits                                 ? "bits"
                            : options.maxNorm                            ? "max_norm"
                            : options.firstRow != 0 || options.totalRows ? "row sharding"
                            : options.paddingIdx.value_or(0) < 0         ? "a negative padding_idx"
                                                                         : nullptr;
  if (unsupported)
    op.refuse(Error::Kind::Value,
              std::string(unsupported) + " isn't supported with several tables");
}

/// Returns the number of rows.
static std::int64_t checkTable(const OperatorCall &op, const char *role, const Tensor &table,
                               const EmbeddingOptions &options, const Tables *tables) {
  op.requireReachable(role, table);
  if (options.bits == 0)
    op.requireFloat(role, table);
  if (tables) {
    checkVector(op, role, table, options, *tables);
    return tables->rows();
  }
  op.requireMatrix(role, table);
  if (int bits = options.bits) {
    std::string kind = "a table of " + std::to_string(bits) + " bits";
    if (bits != 8 && bits != 4)
      op.refuse(Error::Kind::Value, "bits must be 8 or 4, not " + std::to_string(bits));
    if (table.dtype() != DType::U8)
      op.refuse(Error::Kind::Type, kind + " must be u8, not " + std::string(nameOf(table.dtype())));
    // The scale and the bias have as many bytes as a value has bits.
    if (table.shape()[1] < bits)
      op.refuse(Error::Kind::Value, "the rows of " + kind + " end in " + std::to_string(bits) +
                                        " bytes of scale and bias, so its shape can't be " +
                                        describe(table.shape()));
    if (options.maxNorm)
      op.refuse(Error::Kind::Value, "max_norm isn't supported with " + kind);
  }
  return table.shape()[0];
}

StoredTable::StoredTable(const OperatorCall &op, const Tensor &table,
                         const EmbeddingOptions &options, const Tables *tables, const char *role)
    : tensor(table), tables(tables), bits(options.bits),
      rows(op, checkTable(op, role, table, options, tables), options),
      vector(bits ? 32 / bits : 16 / bytesOf(table.dtype())), real(realOf(table.dtype())) {
  if (tables) {
    if (tables->directory.device() != op.stream.device())
      op.refuse(Error::Kind::Value, "the tables were described on " +
                                        tables->directory.device().str() +
                                        ", but the operator runs on " + op.stream.device().str());
    width = tables->widest;
    pooledWidth = tables->width();
    align = alignmentFor(op.stream, std::gcd(tables->commonWidth, vector));
    return;
  }
  pooledWidth = width = bits ? (table.shape()[1] - bits) * 8 / bits : table.shape()[1];
  align = rowAlignment(op.stream, table);
  if (bits)
    align =
        std::gcd(std::gcd<std::int64_t>(align, bits), std::bit_cast<std::int64_t>(table.data()));
}

void StoredTable::requireResult(const OperatorCall &op, const Tensor &output) const {
  op.requireData("output", output);
  if (output.dtype() != tensor.dtype() && sizeOf(output.dtype()) <= sizeOf(tensor.dtype()))
    op.refuse(Error::Kind::Type, "output must be " + std::string(nameOf(tensor.dtype())) +
                                     " or wider, not " + std::string(nameOf(output.dtype())));
}

Tuple StoredTable::fields() const {
  return {tensor,
          tables ? 0 : tensor.strides()[0],
          tables ? 1 : tensor.strides()[1],
          rows.first,
          rows.count,
          rows.total,
          rows.paddingId};
}

Tuple StoredTable::directory(std::int64_t samples) const {
  if (!tables)
    return {};
  auto words = static_cast<std::int64_t>(tables->directory.bytes() / sizeOf(DType::I64));
  return {tables->directory.view(DType::I64, {words}), samples};
}

} // namespace nereid::ops
