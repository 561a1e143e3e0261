"""The C that a definition can bring, and C programs that use a generated file."""
import os

import harness

HOOKS = r'''
#include <bfz.h>
#include <stdio.h>
#include <string.h>

static bool reversed(const struct bfz_encoding *call, struct bfz_buffer *out)
{
    for (size_t i = call->input.length; i-- > 0;)
        bfz_buffer_append(out, call->input.data + i, 1);
    return bfz_buffer_append(out, call->argument.data, call->argument.length);
}

static void length_sum(struct bfz_bytes data, uint8_t *out, size_t size) { out[size - 1] = (uint8_t)data.length; }

static bool digits(uint64_t index, struct bfz_bytes normal, struct bfz_buffer *out)
{
    return index != 1 && bfz_buffer_append(out, normal.data, normal.length) && bfz_buffer_append(out, "0123" + index, 1);
}

static void note(const char *text)
{
    FILE *log = fopen("hooks.log", "a");
    fprintf(log, "%s\n", text);
    fclose(log);
}

static void answer(struct bfz_hook *hook)
{
    bfz_hook_set_variable(hook, "nonce", bfz_hook_reply(hook, bfz_hook_reply_count(hook) - 1));
    struct bfz_bytes message = bfz_hook_message(hook), key = bfz_hook_variable(hook, "key");
    char signed_message[64];
    int length = snprintf(signed_message, sizeof signed_message, "%.*s+%.*s", (int)message.length, message.data, (int)key.length, key.data);
    bfz_hook_replace_message(hook, (struct bfz_bytes){(const uint8_t *)signed_message, (size_t)length});
}

static void before(struct bfz_hook *hook) { if (bfz_hook_case(hook) == 2) bfz_hook_error(hook, "not today"); }

static void after(struct bfz_hook *hook)
{
    struct bfz_bytes last = bfz_hook_reply(hook, bfz_hook_reply_count(hook) - 1);
    if (last.length == 4 && memcmp(last.data, "oops", 4) == 0)
        bfz_hook_finding(hook, "it said oops");
}

static void started(struct bfz_hook *hook) { note("started"); bfz_hook_set_variable(hook, "key", (struct bfz_bytes)BFZ_BYTES("77")); }
static void restart(struct bfz_hook *hook) { (void)hook; note("restart"); }
'''


class Hooks(harness.Test):
    def setUp(self):
        super().setUp()
        self.write("hooks.c", HOOKS)

    def test_encoders_checksums_and_mutation_lists(self):
        fuzzer = self.build('''source "hooks.c"; request r { const u8 = size(b); block b [encode = (reversed("!"), hex)] { simple s = "ab" [mutator = digits, count = 3, values = "v"]; }
                               const checksum = length_sum(b) [size = 2]; }''')
        cases, summary = fuzzer.generate("--stages", "fields")
        self.assertEqual([(case["index"], bytes.fromhex(case["payload_hex"])) for case in cases], [(1, b"\x0830626121\0\x08"), (3, b"\x0832626121\0\x08"), (4, b"\x047621\0\4")])
        self.assertEqual(summary["skipped"], 1)

    def test_functions_in_files_on_the_command_line(self):
        linked = self.write("linked.c", HOOKS.replace("static bool reversed", "bool reversed"))
        self.assertEqual(self.build('request r { block [encode = reversed] { "ab"; } }', linked).render(), b"ba")

    def test_callbacks_and_hooks(self):
        seen = []

        def handle(connection):
            connection.recv(9)
            connection.sendall(b"N1")
            seen.append(harness.read_all(connection))
            connection.sendall(b"oops" if b"c" in seen[-1] else b"fine")

        fuzzer = self.build('''source "hooks.c"; var $nonce = ""; var $key = 0; hooks [before_case = before, after_case = after, after_start = started, restart = restart];
            const request hello { "hi"; } request use { const bytes = $nonce; simple = "-" [values = ("a", "b", "c", "d")]; } session { hello -> use [callback = answer]; }''')
        server = self.serve(handle)
        report = fuzzer.run("--target", server.url, "--stages", "fields", "--restart-interval", 3, "--no-web", status=1)
        self.assertEqual(report["outcomes"], {"ok": 2, "error": 1, "monitor": 1})
        self.assertEqual(set(seen) - {b"", b"N1+77", b"N1-+77"}, {b"N1a+77", b"N1c+77", b"N1d+77"})
        self.assertEqual([(finding["kind"], finding["signature"], finding["confirmed"]) for finding in report["findings"]], [("monitor", "it said oops", True)])
        self.assertEqual((self.folder / "hooks.log").read_text().split(), ["started", "restart", "started"])
        self.assertIn("a hook failed: not today", fuzzer("report", report["record"], "--text-dump", status=1).stdout)
        self.assertIn("captures afresh", fuzzer("replay", report["record"], "--id", 3, status=1).stderr)

    def test_a_program_walks_the_cases(self):
        definition = self.write("demo.bfz", 'const request a { "A"; } request b { u8 n [max_num = 3]; simple s = "s" [values = "t"]; } session { a -> b; }')
        program = self.write("walk.c", r'''#include <bfz.h>
            #include <stdio.h>
            extern const struct bfz_protocol demo_protocol;
            int main(void) {
                struct bfz_walk *walk = bfz_walk_new(&demo_protocol, 2);
                struct bfz_walk_case next;
                while (bfz_walk_next(walk, &next) == 1) {
                    printf("%llu %s ", (unsigned long long)next.number, next.id);
                    for (size_t i = 0; i < next.messages[next.mutated].length; i++)
                        printf("%02x", next.messages[next.mutated].data[i]);
                    puts("");
                }
                bfz_walk_free(walk);
            }''')
        harness.call(harness.BFZC, definition, "-o", self.folder / "demo.c")
        flags = harness.call("pkg-config", "--cflags", "--libs", "bfz", env=dict(os.environ, PKG_CONFIG_PATH=next(harness.BUILD.glob("lib*/**/bfz.pc")).parent)).stdout.split()
        harness.call("cc", "-DBFZ_NO_MAIN", program, self.folder / "demo.c", "-o", self.folder / "walk", *flags)
        self.assertEqual(harness.call(self.folder / "walk").stdout.splitlines(),
                         [f"{case['index']} {case['case_id']} {case['payload_hex']}" for case in self.build(definition).generate("--start", 2, "--combinatorial", "true")[0]])


harness.main()
