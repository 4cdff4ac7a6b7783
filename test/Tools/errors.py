# RUN: %python %s %t
from cli import nereid

for command in ("", "compile", "run", "tune", "cache", "info"):
    assert nereid(f"{command} --help").startswith(f"usage: nereid {command}")
assert nereid("--version").split()[1] in nereid("info")

copy = "kernels.py copy x=zeros:f32:4 out=zeros:f32:4"
for line, message in [
    ("", "expected a command"),
    ("launch", "unknown command 'launch'"),
    ("cache", "'ls' or 'clear'"),
    ("info more", "unexpected argument 'more'"),
    ("compile kernels.py", "name of a kernel"),
    (f"compile {copy} n", "expected NAME=VALUE, not 'n'"),
    (f"compile {copy} n=4 --emit sass", "not 'sass'"),
    (f"compile {copy} n=4 --thread 4", "unknown option '--thread'"),
    (f"compile {copy} n=4 --threads", "needs a value"),
    (f"compile {copy} n=4 --threads many", "positive integer"),
    (f"run {copy} n=4", "--grid is required"),
    (f"run {copy} n=4 --grid 1,1,1,1", "one to three"),
    (f"run {copy} n=4 --grid -1", "one to three"),
    (f"run {copy} n=4 --grid 1 --save out.npy", "NAME=out.npy"),
    (f"run {copy} n=4 --grid 1 --device tpu", "tpu"),
]:
    nereid(line, 2, message)

for line, message in [
    ("compile absent.py copy", "absent.py"),
    ("compile kernels.py paste", "increment"),
    ("compile kernels.py mistake out=*f32", "kernels.py:27:19"),
    (f"compile {copy}", "'n' is missing"),
    (f"compile {copy} n=4 m=4", "no parameter 'm'"),
    (f"compile {copy} n=4 n=5", "'n' is given twice"),
    (f"compile {copy} n=4o", "argument 'n': expected a literal"),
    (f"compile {copy} n=99999999999999999999", "64 bits"),
    (f"compile {copy} n=*f33", "unknown type 'f33'"),
    (f"compile {copy} n=4 BLOCK=x.npy", "a constexpr takes"),
    (f"compile {copy} n=4 --threads 3", "power of two"),
    (f"compile {copy} n=4 --target sm_10", "sm_10"),
    (f"run {copy} n=i32 --grid 1", "running needs a value"),
    (f"run {copy} n=absent.npy --grid 1", "can't read absent.npy"),
    (f"run {copy} n=zeros:f32:4xx --grid 1", "isn't a shape"),
    (f"run {copy} n=randn:i32:4 --grid 1", "floating-point"),
    (f"run {copy} n=zeros:f32:1000000000x1000000000 --grid 1", "can't allocate"),
    (f"run {copy} n=4 --grid 1,65536", "65535"),
    (f"run {copy} n=4 --grid 1 --save n=n.npy", "isn't an array"),
]:
    nereid(line, 1, message)

nereid("compile /dev/zero k", 1, "exceeds the limit of 4194304 bytes of source")
