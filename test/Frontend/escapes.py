# RUN: %python %s %t
"""A string in a kernel means what it means to Python."""

import warnings

from generated import compile_source, kernel

warnings.simplefilter("ignore")  # Python warns of unknown escapes.

claims = []
for literal in [
    r'"\N{LATIN SMALL LETTER E WITH ACUTE}\N{em dash}\N{LINE FEED}"',
    r'"\N{HANGUL SYLLABLE GA}\N{CJK UNIFIED IDEOGRAPH-4E00}"',
    r'"\x41B\xe9\u00e9f\U0001F30A\ud800\udfff"',
    r'"\0\18\101\1011\777\8"',
    r'"\a\b\f\n\r\t\v\\\'\"\q\ \{\é"',
    '"a\\\nb" """c\\\nd\ne"""',
    r'r"\N{EM DASH}\x4\"\\" R"\n"',
    'r"a\\\nb"',
    r'f"\N{EM DASH}{1}\x7b{{\\{2}\{3}" rf"\N{4}\n"',
    r'b"\xe9\101\777\u00e9\N{EM DASH}\n" rb"\x41"',
]:
    value = eval(literal)
    if isinstance(value, bytes):
        claims.append(f"tuple({literal}) == {tuple(value)}")
    else:
        spelled = "".join(f"\\U{ord(character):08x}" for character in value)
        claims += [f'({literal}) == "{spelled}"', f"len({literal}) == {len(value)}"]
claims += [
    r'"\xe9\u5927\U0001F30A" == "é大🌊" and "\ud7ff" < "\ud800" < "\ud801" < "\ue000"',
    r'b"a" != "a" and b"a" != (97,) and b"\x61" + b"b" * 2 == b"abb" and b"abc"[1:] == b"bc"',
    r'b"bc" in b"abc" and b"ac" not in b"abc" and b"a"[0] == 97 and b"a" < b"b" and not b""',
]
assert all(map(eval, claims))
compile_source(kernel(*(f"tl.static_assert({claim})" for claim in claims)))

for literal, problem in [
    (r'"\x4"', r"the escape '\x4' needs 2 hexadecimal digits"),
    (r'"C:\Users"', r"the escape '\U' needs 8 hexadecimal digits"),
    (r'"\U00110000"', r"the escape '\U00110000' is past the last character"),
    (r'"\N"', r"the escape '\N' needs a character's name"),
    (r'"\N{NO SUCH THING}"', r"the escape '\N{NO SUCH THING}' isn't the full name"),
    (r'"\N{}"', r"the escape '\N{}' isn't the full name"),
    ('b"é"', "must be written as an escape"),
    ('b"a" "b"', "can't be joined"),
]:
    error = compile_source(kernel("tl.static_print(TEXT)", before=f"TEXT = {literal}"), 1)
    assert problem in error.splitlines()[0], error
    # It matters only where it is used.
    assert "nereid.store" in compile_source(kernel(literal, "tl.store(p, 1)", before=f"TEXT = {literal}"))
