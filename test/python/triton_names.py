"""Reads the public names of Triton's host API from its sources, without importing it.

Run it to rewrite triton_names.txt from the installed Triton.
"""

import ast
from importlib.metadata import distribution
from pathlib import Path

LIST = Path(__file__).with_suffix(".txt")
# The language has tests of its own, and Gluon is another one.
_OTHER_PACKAGES = {"language", "experimental"}
# Each main class, after the classes that it derives from.
_CLASSES = """
    JITCallable+KernelInterface+JITFunction KernelInterface+Autotuner KernelInterface+Heuristics
    Config KernelParam MockTensor TensorWrapper CompiledKernel ASTSource LazyDict TensorDescriptor
    DriverBase+GPUDriver+CudaDriver CudaUtils DriverConfig BaseBackend GPUTarget FileCacheManager
    Benchmark Mark OutOfResources CompilationError HookChain base_knobs+runtime_knobs
    autotuning_knobs cache_knobs compilation_knobs language_knobs nvidia_knobs
""".split()


def defined_in(body, with_imports=False):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            parts = (part for target in targets for part in getattr(target, "elts", [target]))
            yield from (part.id for part in parts if isinstance(part, ast.Name))
        elif with_imports and isinstance(node, ast.ImportFrom) and node.level:
            yield from (alias.asname or alias.name for alias in node.names)


def _attributes(definition):
    yield from defined_in(definition.body)
    for node in ast.walk(definition):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            if ast.unparse(node.value) == "self":
                yield node.attr


def read_installed():
    """A line for each module and each main class: its name, a colon, and its public names."""
    root = Path(distribution("triton").locate_file("triton"))
    table, classes = {}, {}
    for file in sorted(root.rglob("*.py")):
        parts = [
            part for part in file.relative_to(root).with_suffix("").parts if part != "__init__"
        ]
        if _OTHER_PACKAGES & set(parts[:1]) or any(part.startswith("_") for part in parts):
            continue
        body = ast.parse(file.read_text()).body
        table[".".join(["triton", *parts])] = set(defined_in(body, file.stem == "__init__"))
        if not {"amd", "interpreter", "profiler"} & set(parts):
            classes |= {node.name: node for node in body if isinstance(node, ast.ClassDef)}
    for line in (chain.split("+") for chain in _CLASSES):
        table[line[-1]] = {name for kind in line for name in _attributes(classes[kind])}
    return [
        " ".join([f"{holder}:", *sorted(name for name in names if not name.startswith("_"))])
        for holder, names in table.items()
    ]


if __name__ == "__main__":
    LIST.write_text("\n".join(read_installed()) + "\n")
