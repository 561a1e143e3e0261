"""Includes point one way, and the pure parts of the runtime call nothing of the operating system."""
import re

import harness

# A folder may include itself and the rows below its own. Those in one row do not include each other.
RUNTIME = ("cli afl", "campaign", "exchange web", "report", "transport record search", "platform", "core")
COMPILER = ("command", "convert", ".", "emit", "plan", "check", "read", "base")
PURE = ("core", "search", "afl")
# Memory, text, and libraries that only compute.
HARMLESS = re.compile(r"[cm]alloc|realloc|free|mem\w+|str(n?len|r?chr|n?cmp|n?casecmp|str)|bcmp|qsort|bsearch|v?snprintf|ctype_\w+"
                      r"|(MD5|SHA1|SHA256)\w+|adler32_z|deflate\w*|pcre2_\w+"
                      r"|GLOBAL_OFFSET_TABLE_|stack_chk_\w+|(asan|ubsan|sanitizer)_\w+")


def forbidden_includes(folder, rows):
    row_of = {name: row for row, names in enumerate(rows) for name in names.split()}
    for path in sorted(folder.rglob("*.[ch]")):
        parts = path.relative_to(folder).parts
        own = parts[0] if len(parts) > 1 else "."
        for name in re.findall(r'#include "(.*)"', path.read_text()):
            other = name.split("/")[0] if "/" in name else "."
            if (folder / name).exists() and other != own and row_of[other] <= row_of[own]:
                yield f"{path.relative_to(harness.ROOT)} includes {name}"


def symbols(layer, option):
    objects = harness.BUILD / "runtime" / "CMakeFiles" / ("bfz_core.dir" if layer == "core" else "bfz.dir") / layer
    folder = harness.ROOT / "runtime" / layer
    listing = harness.call("nm", option, *(objects / f"{source.relative_to(folder)}.o" for source in folder.rglob("*.c")))
    return set(re.findall(r" [A-Z] (\w+)$", listing.stdout, re.MULTILINE))


class Layers(harness.Test):
    def test_includes_point_one_way(self):
        self.assertEqual([*forbidden_includes(harness.ROOT / "runtime", RUNTIME), *forbidden_includes(harness.ROOT / "compiler", COMPILER)], [])

    def test_the_check_notices_an_include_that_points_back(self):
        self.assertIn("runtime/platform/files.h includes core/basics/error.h", forbidden_includes(harness.ROOT / "runtime", RUNTIME[::-1]))

    def test_the_pure_layers_call_no_function_of_the_os(self):
        defined = set()
        for layer in PURE:
            defined |= symbols(layer, "--defined-only")
            called = {re.sub(r"^_+|_chk$", "", name) for name in symbols(layer, "--undefined-only") - defined}
            self.assertIn("free", called)
            self.assertEqual({name for name in called if not HARMLESS.fullmatch(name)}, set(), layer)


harness.main()
