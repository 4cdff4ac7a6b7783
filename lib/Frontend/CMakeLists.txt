nereid_add_layer(Frontend
  Captures.cpp Coding.cpp Files.cpp Fingerprint.cpp Importer.cpp Kernels.cpp MlirFile.cpp
  PythonFile.cpp PythonKernel.cpp PythonModule.cpp SourceText.cpp Value.cpp
  Builtins/Call.cpp Builtins/Debug.cpp Builtins/Host.cpp Builtins/Libdevice.cpp Builtins/Math.cpp
  Builtins/Memory.cpp Builtins/Names.cpp Builtins/Python.cpp Builtins/Reductions.cpp Builtins/Shapes.cpp
  Builtins/Table.cpp Builtins/Types.cpp
  Emit/Arithmetic.cpp Emit/Casts.cpp Emit/Logic.cpp Emit/Shapes.cpp
  Interpreter/Branches.cpp Interpreter/Calls.cpp Interpreter/Constants.cpp
  Interpreter/Expressions.cpp Interpreter/Loops.cpp Interpreter/Statements.cpp
  Syntax/Effects.cpp Syntax/Lexer.cpp Syntax/ParseExpressions.cpp Syntax/ParseLiterals.cpp Syntax/ParseStatements.cpp
  Syntax/Tree.cpp)
target_include_directories(NereidFrontend PRIVATE .)
nereid_embed(NereidFrontend prelude Builtins/prelude.py)
