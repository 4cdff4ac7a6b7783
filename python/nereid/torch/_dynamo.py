"""Has Dynamo call `candidates` and `record` on its example values, in the place of tracing them."""

from collections.abc import Callable
from enum import Enum
from types import CellType, FunctionType
from typing import Any

from torch import Tensor
from torch._dynamo import variables
from torch._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo.exc import Unsupported
from torch._dynamo.guards import GuardBuilder, install_guard
from torch._dynamo.source import AttrSource
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch._dynamo.variables.builder import VariableBuilder
from torch._dynamo.variables.functions import TMADescriptorStableVariable
from torch._dynamo.variables.tensor import UnspecializedPythonVariable

from .._constexpr import Constexpr
from ..runtime import KernelInterface, TensorWrapper
from ..runtime._arguments import is_descriptor
from ..runtime._classes import family_of, fields_of
from ..tools.tensor_descriptor import TensorDescriptor
from ._recording import candidates, describe, record, refuse_export
from ._values import Item, Reinterpreted, leaves, rebuilder, specialize

_FUNCTIONS = variables.UserFunctionVariable, variables.NestedUserFunctionVariable


def keep_out_of_graphs(function: Callable[..., Any]) -> None:
    """After a graph break it runs as it is, with all that it calls. A caller still traces it."""
    set_code_exec_strategy(function.__code__, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP))


class _Examples:
    """Goes from Dynamo's variables to fake tensors, symbols and constants, and back."""

    def __init__(self, tx: Any) -> None:
        self._tx = tx
        self._variables: dict[int, tuple[object, Any]] = {}
        self._copying: set[int] = set()

    def _remember(self, example: object, variable: Any) -> Any:
        self._variables[id(example)] = example, variable
        return example

    def value(self, variable: Any) -> Any:
        variable = variable.realize()
        if isinstance(variable, variables.TensorVariable):
            example = self._remember(variable.as_proxy().node.meta["example_value"], variable)
            is_numpy = isinstance(variable, variables.NumpyNdarrayVariable)
            if is_numpy and example.ndim > 0:
                raise Unsupported("a launch on NumPy's arrays can't be traced")
            is_number = is_numpy or isinstance(variable, UnspecializedPythonVariable)
            return Item(example) if is_number else example
        if isinstance(variable, variables.SymNodeVariable):
            return self._remember(variable.sym_num, variable)
        if isinstance(variable, variables.ConstDictVariable):
            return {self.value(key.vt): self.value(item) for key, item in variable.items.items()}
        if isinstance(variable, TMADescriptorStableVariable):
            raise Unsupported("a traced launch needs Nereid's TensorDescriptor, and not Triton's")
        if isinstance(variable, variables.BaseListVariable | variables.UserDefinedTupleVariable):
            items = [self.value(item) for item in variable.unpack_var_sequence(self._tx)]
            return rebuilder(variable.python_type())(items)
        if type(variable) in _FUNCTIONS and variable.get_code().co_name == "<lambda>":
            return self._lambda(variable)
        if isinstance(variable, variables.UserDefinedObjectVariable):
            return self._object(variable)
        if not variable.is_python_constant():
            raise Unsupported(f"a launch with the argument {variable} can't be traced")
        return variable.as_python_constant()

    def _object(self, variable: Any) -> Any:
        def fields(names: str) -> list[Any]:
            return [self.value(variable.var_getattr(self._tx, name)) for name in names.split()]

        value = variable.value
        if is_descriptor(value):
            return TensorDescriptor(*fields("base shape strides block_shape padding"))
        if isinstance(value, TensorWrapper | Reinterpreted):
            return Reinterpreted(*fields("base dtype"))
        if isinstance(value, Constexpr):
            return type(value)(*fields("value"))
        is_modified = self._tx.output.side_effects.is_modified(variable)
        if family_of(type(value)) and (variable.source or is_modified):
            return self._instance(variable)
        if is_modified or hasattr(value, "data_ptr"):
            raise Unsupported(f"a launch with this {type(value).__name__} can't be traced")
        if variable.source:
            install_guard(variable.source.make_guard(GuardBuilder.ID_MATCH))
            if isinstance(value, KernelInterface):
                revision = AttrSource(variable.source, "_revision")
                install_guard(revision.make_guard(GuardBuilder.EQUALS_MATCH))
        return value

    def _constant(self, holder: Any, part: Any) -> Any:
        """A part of a lambda or an instance. The graph holds for its present value alone."""
        if part is None:
            return None
        name = holder.python_type().__name__
        if id(holder) in self._copying:
            raise Unsupported(f"a launch with a {name} that holds itself can't be traced")
        self._copying.add(id(holder))
        value = specialize(self.value(part))
        self._copying.remove(id(holder))
        if any(isinstance(leaf, Tensor | Item) for leaf in leaves(value)):
            raise Unsupported(f"a launch with a {name} that holds a tensor can't be traced")
        return value

    def _instance(self, variable: Any) -> Any:
        """A copy, since the next call may bring an equal one, or this one with other values."""
        kind: type = type(variable.value)
        stored = self._tx.output.side_effects.store_attr_mutations.get(variable, {})
        fields = [field.name for field in fields_of(kind)]
        if variable.source and hasattr(variable.value, "__dict__"):
            names = AttrSource(variable.source, "__dict__")
            install_guard(names.make_guard(GuardBuilder.DICT_KEYS_MATCH))
        copy: object = object.__new__(kind)
        for name in dict.fromkeys([*fields, *getattr(variable.value, "__dict__", ()), *stored]):
            if name in stored or hasattr(variable.value, name):
                part = variable.var_getattr(self._tx, name)
                object.__setattr__(copy, name, self._constant(variable, part))
        return copy

    def _lambda(self, variable: Any) -> FunctionType:
        """A copy. Dynamo takes two lambdas for one if they differ only in what it hasn't read."""
        code, tx, nothing = variable.get_code(), self._tx, variables.ConstantVariable.create(None)
        keywords = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        bound = variable.bind_args(
            tx, [nothing] * code.co_argcount, dict.fromkeys(keywords, nothing)
        )
        held = [tx.output.side_effects.load_cell(bound[name]) for name in code.co_freevars]
        cells = tuple(CellType(self._constant(variable, part)) for part in held)
        copy = FunctionType(code, variable.get_globals(), closure=cells)
        is_new = isinstance(variable, variables.NestedUserFunctionVariable)
        for name in "defaults", "kwdefaults":
            part = getattr(variable, name) if is_new else variable.var_getattr(tx, f"__{name}__")
            setattr(copy, f"__{name}__", self._constant(variable, part))
        return copy

    def variable(self, value: Any) -> Any:
        if id(value) in self._variables:
            return self._variables[id(value)][1]
        new = {"mutation_type": variables.base.ValueMutationNew()}
        if type(value) is dict:
            items = {self.variable(key): self.variable(item) for key, item in value.items()}
            return variables.ConstDictVariable(items, **new)
        if type(value) in (tuple, list):
            kind = variables.BaseListVariable.cls_for(type(value))
            return kind([self.variable(item) for item in value], **new)
        if family_of(type(value)) == "named tuple":
            return variables.NamedTupleVariable([*map(self.variable, value)], type(value), **new)
        if isinstance(value, Enum) or variables.ConstantVariable.is_literal(value):
            return variables.VariableTracker.build(self._tx, value)
        return variables.UserDefinedObjectVariable(value)


class _Candidates(variables.VariableTracker):
    def call_function(self, tx: Any, args: Any, kwargs: Any) -> Any:
        examples = _Examples(tx)
        return examples.variable(candidates(*map(examples.value, args)))


class _Record(variables.VariableTracker):
    def call_function(self, tx: Any, args: Any, kwargs: Any) -> Any:
        examples = _Examples(tx)
        values = [examples.value(argument) for argument in args]
        if tx.export:
            raise refuse_export(values[0])
        operator, parts = describe(*values)
        inputs = [examples.variable(part) for part in parts]
        variables.TorchInGraphFunctionVariable(operator).call_function(tx, inputs, {})
        return variables.ConstantVariable.create(None)


VariableBuilder._id_dispatch().update(
    {
        id(candidates): lambda builder, value: _Candidates(source=builder.source),
        id(record): lambda builder, value: _Record(source=builder.source),
    }
)
