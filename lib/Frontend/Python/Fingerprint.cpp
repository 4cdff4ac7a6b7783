#include "Python/Fingerprint.h"

#include "Interpreter/Class.h"
#include "Kernels.h"
#include "Syntax/Effects.h"
#include "nereid/Support/Constants.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace nereid::frontend {
namespace {

constexpr llvm::StringLiteral kProductNames[] = {"dot", "dot_scaled"};

class KernelFingerprinter {
public:
  bool multiplies = false;

  std::string of(const Definition &kernel) {
    functions.insert(&kernel);
    // The lists grow on the way.
    for (size_t done = 0, pairs = 0;;) {
      while (done < functions.size())
        addFunction(*functions[done++]);
      if (std::exchange(pairs, modules.size() * words.size()) == modules.size() * words.size())
        return digest(text);
      addMembers();
    }
  }

private:
  void add(const Twine &piece) {
    std::string whole = piece.str();
    text += std::to_string(whole.size()) + ":" + whole;
  }

  void addFunction(const Definition &function) {
    add(baseName(function.syntax->position.source->file));
    StringRef previous;
    for (const Token &token : function.syntax->tokens) {
      multiplies |= llvm::is_contained(kProductNames, previous) && token.text == "(";
      previous = token.text;
      add(Twine(token.line) + ":" + Twine(token.column) + ":" + token.text);
      // The fields of an f-string hold names too.
      for (StringRef rest = token.text; !rest.empty();) {
        StringRef word = rest.take_while(isNameCharacter);
        rest = rest.drop_front(std::max<size_t>(word.size(), 1));
        if (!word.empty()) {
          words.insert(word);
          addName(*function.scope, word);
        }
      }
    }
    for (StringRef name : namesInHeader(*function.syntax))
      addName(*function.scopeOfDefaults, name);
  }

  /// A module may be passed around, so any word may name one of its members.
  void addMembers() {
    for (const Scope *module : llvm::to_vector(modules)) {
      add("a module");
      for (StringRef word : words)
        addName(*module, word);
    }
  }

  void addName(const Scope &scope, StringRef name) {
    if (!names.insert({&scope, name}).second)
      return;
    if (std::optional<Value> value = scope.lookup(name)) {
      add(name);
      addValue(*value);
    }
  }

  void addValue(const Value &value) {
    add(Twine(value.variant().index()));
    if (value.member)
      add(value.member->enumeration + "." + value.member->name + Twine(int(value.member->isValue)));
    if (const Record *record = value.asRecord()) {
      addRecord(*record);
    } else if (const auto *type = value.getIf<ClassRef>()) {
      addClass(**type);
    } else if (const auto *module = value.getIf<const Scope *>()) {
      modules.insert(*module);
      add(Twine(llvm::find(modules, *module) - modules.begin()));
    } else if (const auto *function = value.getIf<const Definition *>();
               function && !(*function)->isBuiltIn()) {
      functions.insert(*function);
      add(Twine(llvm::find(functions, *function) - functions.begin()));
    } else {
      add(value.str());
      if (const auto *plain = value.getIf<Type>())
        add(Twine(plain->addressSpace));
    }
  }

  void addRecord(const Record &record) {
    auto [entry, isNew] = records.try_emplace(&record, records.size());
    add(Twine(entry->second) + " " + Twine(int(record.kind)) + " " + Twine(record.items.size()));
    if (!isNew)
      return;
    if (record.type)
      addClass(*record.type);
    for (const Value &item : record.items)
      addValue(item);
  }

  void addClass(const Class &type) {
    auto [entry, isNew] = classes.try_emplace(&type, classes.size());
    add(Twine(entry->second) + " " + Twine(int(type.kind)));
    if (!isNew)
      return;
    for (const std::string &identity : type.lineage)
      add(identity);
    for (const Class::Field &field : type.fields) {
      add(field.name + ": " + field.annotation + (field.defaultValue ? " =" : ""));
      addValue(field.defaultValue.value_or(None()));
    }
    for (const auto &[name, attribute] : type.attributes) {
      add(name + " " + Twine(int(attribute.kind)));
      addValue(attribute.value);
    }
  }

  std::string text;
  llvm::SetVector<const Definition *> functions;
  llvm::SetVector<const Scope *> modules;
  llvm::SetVector<StringRef> words;
  llvm::DenseSet<std::pair<const Scope *, StringRef>> names;
  llvm::DenseMap<const Record *, size_t> records;
  llvm::DenseMap<const Class *, size_t> classes;
};

} // namespace

void identify(KernelSource &kernel, const Definition &definition) {
  KernelFingerprinter reader;
  kernel.file = definition.syntax->position.source->file;
  kernel.fingerprint = reader.of(definition);
  kernel.mayMultiply = reader.multiplies;
}

void identify(KernelSource &kernel, const std::shared_ptr<const detail::Function> &function) {
  kernel.file = function->file;
  kernel.fingerprint = digest(nereid::fingerprintOf(function));
  llvm::SetVector<const std::map<std::string, Constant> *> scopes;
  auto read = [&](const detail::Function &some) {
    for (StringRef name : kProductNames)
      kernel.mayMultiply |= StringRef(some.source).contains(name.str() + "(");
    scopes.insert(&some.captures);
  };
  read(*function);
  for (size_t done = 0; done < scopes.size(); ++done) {
    for (const Constant &value : llvm::make_second_range(*scopes[done])) {
      if (const auto *helper = value.getIf<std::shared_ptr<const detail::Function>>())
        read(**helper);
      else if (const auto *names = value.getIf<detail::Namespace>())
        scopes.insert(names->get());
    }
  }
}

} // namespace nereid::frontend
