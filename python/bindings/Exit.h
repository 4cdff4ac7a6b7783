#ifndef NEREID_PYTHON_EXIT_H
#define NEREID_PYTHON_EXIT_H

namespace nereid::python {

/// Makes it safe for C++ to run Python code, or to take Python's lock, while it lives.
///
/// Once the interpreter exits, Python before 3.14 ends any other thread that wants its lock with
/// `pthread_exit`, which unwinds the stack. That aborts the process in a `noexcept` frame or a
/// `catch (...)`, and elsewhere runs destructors that need the lock. Under this guard the thread
/// sleeps for good instead, as it does from 3.14 on.
///
/// Python code may hide in a property, an `__index__`, a `__del__` or a collection, so a guard
/// covers a whole call into the extension. Guards may nest.
class ExitGuard {
public:
  ExitGuard();
  ExitGuard(const ExitGuard &) = delete;
  ExitGuard &operator=(const ExitGuard &) = delete;
  ~ExitGuard();
};

} // namespace nereid::python

#endif // NEREID_PYTHON_EXIT_H
