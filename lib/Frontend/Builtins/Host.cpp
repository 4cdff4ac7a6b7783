// What host code and constexprs use of the modules `triton`, `math` and `itertools`.

#include "Builtins/Builtin.h"
#include "Interpreter/Constants.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace nereid::frontend {

using enum Operator;

static Value names(Call &call, size_t i) {
  if (call[i].is<None>())
    return makeTuple({});
  for (const Value &name : call.items(i))
    if (!name.is<String>() && !name.is<Integer>())
      call.reject(i, "a list of parameter names", name);
  return makeTuple(call.items(i));
}

// These decorators evaluate to the arguments that the reader of a file needs.

static Value jit(Call &call) { return makeTuple({names(call, 0), names(call, 1)}); }

static Value autotune(Call &call) {
  for (const Value &config : call.items(0))
    if (!itemsOf(config, Record::Kind::Config))
      call.reject(0, "a list of Configs", config);
  return makeTuple({makeTuple(call.items(0)), names(call, 1), names(call, 3)});
}

static Value heuristics(Call &call) {
  if (!itemsOf(call[0], Record::Kind::Dict))
    call.reject(0, "a dict");
  return call[0];
}

static Value config(Call &call) {
  if (!itemsOf(call[0], Record::Kind::Dict))
    call.reject(0, "a dict");
  return makeRecord(Record::Kind::Config,
                    {call[0], call.integer(1, 1, INT32_MAX),
                     std::clamp<Integer>(call[2].asInteger().value_or(0), 0, INT32_MAX)});
}

static Value ceilDivide(Call &call) {
  Interpreter &python = call.interpreter;
  return python.binary(FloorDiv, python.binary(Add, call[0], python.binary(Sub, call[1], 1)),
                       call[1]);
}

static Value nextPowerOfTwo(Call &call) {
  int64_t n = call.integer(0);
  return n <= 0 ? 0 : std::bit_ceil(uint64_t(n));
}

static double real(Call &call, size_t i) {
  std::optional<double> value = call[i].asFloat();
  if (!value)
    call.reject(i, "a constexpr number");
  return *value;
}

template <double (*function)(double)>
static Value realFunction(Call &call) {
  double x = real(call, 0);
  double result = function(x);
  if (std::isfinite(x) && !std::isfinite(result))
    call.reject(0, "in the function's domain");
  return result;
}

template <double (*function)(double)>
static Value rounding(Call &call) {
  Value whole = call[0].asInteger() ? call[0] : realFunction<function>(call);
  return call.interpreter.call(findMember({}, "int").value_or(None()), {{whole}});
}

static Value logarithm(Call &call) {
  Value natural = realFunction<std::log>(call);
  return call[1].is<None>() ? natural : foldBinary(Div, natural, std::log(real(call, 1)));
}

static Value product(Call &call) {
  Value result = 1;
  for (const Value &factor : call.interpreter.iterate(call[0]))
    result = call.interpreter.binary(Mul, result, factor);
  return result;
}

static Value cartesianProduct(Call &call) {
  Values rows = {makeTuple({})};
  for (const Value &iterable : *itemsOf(call[0])) {
    Values longer;
    for (const Value &row : rows)
      for (const Value &element : call.interpreter.iterate(iterable))
        longer.push_back(call.interpreter.binary(Add, row, makeTuple(element)));
    rows = std::move(longer);
  }
  return makeTuple(rows);
}

void addHostBuiltins(Table &table) {
  table.add("triton.jit(*, do_not_specialize=None, do_not_specialize_on_alignment=None, **options)",
            jit);
  table.add(
      "triton.autotune(configs, key, prune_configs_by=None, reset_to_zero=None, *rest, **options)",
      autotune);
  table.add("triton.heuristics(values)", heuristics);
  table.add("triton.constexpr_function(fn)", refuse);
  table.add("triton.Config(kwargs, num_warps=4, num_stages=3, num_ctas=1, maxnreg=None, "
            "pre_hook=None, ir_override=None)",
            config);
  table.add("triton.cdiv(x, y)", ceilDivide);
  table.add("triton.next_power_of_2(n)", nextPowerOfTwo);
  table.define("tl.constexpr_function", table.members["triton.constexpr_function"]);

  table.define("math.e", std::numbers::e);
  table.define("math.inf", std::numeric_limits<double>::infinity());
  table.define("math.nan", std::numeric_limits<double>::quiet_NaN());
  table.define("math.pi", std::numbers::pi);
  table.add("math.ceil(x)", rounding<std::ceil>);
  table.add("math.cos(x)", realFunction<std::cos>);
  table.add("math.erf(x)", realFunction<std::erf>);
  table.add("math.exp(x)", realFunction<std::exp>);
  table.add("math.exp2(x)", realFunction<std::exp2>);
  table.add("math.floor(x)", rounding<std::floor>);
  table.add("math.gcd(a, b)", [](Call &c) -> Value {
    return std::gcd(c.integer(0, -INT64_MAX), c.integer(1, -INT64_MAX));
  });
  table.add("math.isinf(x)", [](Call &c) -> Value { return std::isinf(real(c, 0)); });
  table.add("math.isnan(x)", [](Call &c) -> Value { return std::isnan(real(c, 0)); });
  table.add("math.log(x, base=None)", logarithm);
  table.add("math.log10(x)", realFunction<std::log10>);
  table.add("math.log2(x)", realFunction<std::log2>);
  table.add("math.pow(x, y)", [](Call &c) { return foldBinary(Pow, real(c, 0), real(c, 1)); });
  table.add("math.prod(iterable)", product);
  table.add("math.sin(x)", realFunction<std::sin>);
  table.add("math.sqrt(x)", realFunction<std::sqrt>);
  table.add("math.tanh(x)", realFunction<std::tanh>);
  table.add("itertools.product(*iterables)", cartesianProduct);
}

} // namespace nereid::frontend
