#include "nereid/Support/Constants.h"
#include "nereid/Support/Interface.h"

#include <charconv>

namespace nereid {
namespace {

using namespace detail;

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

std::string printReal(double real) {
  std::array<char, 32> buffer{};
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), real).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string printNamespace(const Namespace &names) {
  if (isMember(names))
    return names->at(kMemberValue).str();
  if (const Constant *text = findInNamespace(names, kObjectText))
    return text->getIf<std::string>() ? *text->getIf<std::string>() : text->str();
  if (const Constant *type = findInNamespace(names, kObjectClass)) {
    const Constant *fields = findInNamespace(names, kObjectFields);
    return type->str() + (fields ? fields->str() : "");
  }
  if (const Constant *lineage = findInNamespace(names, kClassLineage)) {
    std::string text = lineage->str();
    text.erase(0, text.find_first_not_of("('"));
    return text.substr(0, text.find('#'));
  }
  return "<namespace>";
}

/// Spells each function out once, as many callers may share one helper.
class ConstantFingerprinter {
public:
  std::string of(const Constant &constant) {
    std::string body;
    if (const auto *tuple = constant.getIf<Constant::Tuple>()) {
      for (const Constant &element : *tuple)
        body += of(element);
    } else if (const auto *names = constant.getIf<Namespace>()) {
      body = of(**names);
    } else if (const auto *function = constant.getIf<std::shared_ptr<const Function>>()) {
      body = of(**function);
    } else {
      body = constant.str();
    }
    return char('a' + ConstantAccess::variantOf(constant).index()) + delimited(body);
  }

private:
  static std::string delimited(const std::string &text) {
    return std::to_string(text.size()) + ":" + text;
  }

  std::string of(const std::map<std::string, Constant> &names) {
    std::string body;
    for (const auto &[name, value] : names)
      body += delimited(name) + of(value);
    return body;
  }

  std::string of(const Function &function) {
    auto [entry, isNew] = functions.try_emplace(&function, functions.size());
    if (!isNew)
      return "#" + std::to_string(entry->second);
    // The position counts because messages and line tables quote it.
    return delimited(std::string(baseName(function.file))) +
           delimited(std::to_string(function.firstLine)) + delimited(function.source) +
           of(function.captures);
  }

  std::map<const Function *, std::size_t> functions;
};

} // namespace

std::string Constant::str() const {
  using Text = std::string;
  return std::visit(Overloaded{
                        [](None) -> Text { return "None"; },
                        [](bool flag) -> Text { return flag ? "True" : "False"; },
                        [](std::int64_t integer) { return std::to_string(integer); },
                        [](std::uint64_t integer) { return std::to_string(integer); },
                        [](double real) { return printReal(real); },
                        [](const Text &text) { return "'" + text + "'"; },
                        [](DType type) { return Text(nameOf(type)); },
                        [](const Tuple &tuple) {
                          Text parts;
                          for (const Constant &element : tuple)
                            parts += (parts.empty() ? "" : ", ") + element.str();
                          return "(" + parts + (tuple.size() == 1 ? ",)" : ")");
                        },
                        [](const BuiltinPath &builtin) {
                          return builtin.path + (builtin.arguments.empty()
                                                     ? ""
                                                     : Constant(builtin.arguments).str());
                        },
                        [](const Namespace &names) { return printNamespace(names); },
                        [](const std::shared_ptr<const Function> &function) {
                          return "<function at " + function->file + ":" +
                                 std::to_string(function->firstLine) + ">";
                        },
                        [](const Opaque &opaque) { return opaque.description; },
                    },
                    held);
}

std::string fingerprintOf(const Constant &constant) { return ConstantFingerprinter().of(constant); }

} // namespace nereid
