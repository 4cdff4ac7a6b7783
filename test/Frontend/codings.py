# RUN: %python %s %t
"""A file is read in the coding that it declares, or else is refused by name where that matters."""

import sys
from pathlib import Path

from generated import compile_source, kernel


def comparing(text):
    return kernel(f"tl.static_assert(TEXT == {ascii(text)})", before=f'TEXT = tl.constexpr("{text}")')


def first_line(source):
    return compile_source(source, 1).splitlines()[0]


for heading, coding, text in [
    ("# coding: latin-1\n", "latin-1", "é"),
    ("# coding: latin-1\n", "latin-1", "Ã©"),  # These bytes are valid UTF-8 too.
    ("#!/usr/bin/python\r\n# -*- coding: Windows-1252 -*-\r\n", "cp1252", "€"),
    ("\n# vim: set fileencoding=iso8859_15 :\n", "iso8859_15", "€"),
    ("# coding: gbk\n", "gbk", "乗"),  # Its second byte is a backslash.
    ("# coding: utf_8\n", "utf-8", "é"),
    ("# coding: utf-8-sig\n", "utf-8-sig", "é"),
    ("pass\n# coding: latin-1\n", "utf-8", "é"),
    ("#\n#\n# coding: latin-1\n", "utf-8", "é"),
    ("# coding: shift_jis\n", "shift_jis", "plain"),
    ("# coding: mac_roman\n", "mac_roman", "plain"),
]:
    compile_source((heading + comparing(text)).encode(coding))

# What the kernel doesn't read may be in any coding.
for coding in ("shift_jis", "sjis"):
    heading = f"# coding: {coding}\n"
    unused = kernel('"""表示"""', r'tl.static_assert(len("\n") == 1, "完了")  # 表', before='DONE = "完了"')
    compile_source((heading + unused).encode(coding))
    assert f"the coding '{coding}'" in first_line((heading + comparing("完了")).encode(coding))
    # The second byte of this character would escape the quote.
    ambiguous = kernel('"""表"""', "tl.store(p, 1)", '"""表"""')
    assert f"the coding '{coding}'" in first_line((heading + ambiguous).encode(coding))

assert "the coding 'ascii'" in first_line("# coding: ascii\n" + comparing("é"))
assert "declares no other coding" in first_line(comparing("é").encode("latin-1"))
assert "the coding UTF-16" in first_line(comparing("a").encode("utf-16"))

# Each imported file has a coding of its own.
imported = Path(sys.argv[1]).with_name("coded.py")
importing = kernel('tl.static_assert(COPY == "§")', before="from coded import TEXT\nCOPY = TEXT")
imported.write_bytes('# coding: latin-1\nTEXT = "§"'.encode("latin-1"))
compile_source(importing)
for source in ('TEXT = "§"', 'TEXT = "表"'):
    imported.write_bytes(f"# coding: shift_jis\n{source}".encode("shift_jis"))
    assert "the coding 'shift_jis'" in first_line(importing)
