"""Files as editors and other tools save them give the same fuzzer as clean ones."""
import json
import re

import harness
from harness import BFZC, call

FILES = {
    "a.bfz": '# Note\ninclude "part one.yaml";\ndictionary "dictionary";\nsource "own.c";\nrequest a {\n    string s = "é";\n    lines [file = "word list"];\n'
             '    bytes = x"00\n    01";\n    reply {\n    u8 n;\n    expect n == 1 ||\nn == 2;\n    }\n}\n',
    "part one.yaml": 'include: part.json\nrequests:\n  - name: b\n    fields:\n      - |\n        one\n        two\n      - {kind: u8, value: 7}\n',
    "part.json": '{\n    "requests": [{"name": "c",\n    "fields": ["é\\n"]}]\n}\n',
    "dictionary": '# Note\nplain\nname="quoted"\n',
    "word list": "first\nsecond\n",
    "own.c": "#define TWO \\\n    2\nint two = TWO;\n",
}
REQUEST = "POST /é HTTP/1.1\nHost: example\nContent-Length: 3\n\nabc"
FORMS = {
    "BOM": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "both": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}


class Saved(harness.Test):
    def digest(self, path):
        return re.search(r'\.digest = "(\w+)"', call(BFZC, path, "-o", "-").stdout)[1]

    def save(self, folder, form=str.encode):
        return [self.write(f"{folder}/{name}", form(text)) for name, text in FILES.items()][0]

    def test_definitions_and_the_files_that_they_name(self):
        clean = self.digest(self.save("clean"))
        for name, form in FORMS.items():
            self.assertEqual(self.digest(self.save(f"my {name}", form)), clean, name)
        self.assertEqual(self.digest(self.save("tabs", lambda text: text if text.startswith("include:") else text.replace("    ", "\t"))), clean)
        self.assertEqual(self.build(self.save("to build", FORMS["both"])).render("b"), b"one\ntwo\n\x07")

    def test_extensions_in_capitals(self):
        clean = self.write("a.bfz", "request r { u8 = 1; }")
        for extension in ("BFZ", "YAML", "Yml", "JSON"):
            call(BFZC, "convert", clean, "-o", self.folder / f"b c.{extension}")
            self.assertEqual(self.digest(self.folder / f"b c.{extension}"), self.digest(clean))

    def test_http_text(self):
        for name, form in FORMS.items():
            call(BFZC, "convert", self.write("my request.HTTP", form(REQUEST)), "-o", self.folder / f"{name}.bfz")
        self.assertEqual(len({self.digest(self.folder / f"{name}.bfz") for name in FORMS}), 1)
        self.assertEqual(self.build(self.folder / "BOM.bfz").render(), REQUEST.replace("\n", "\r\n").encode())

    def test_utf16_is_named(self):
        for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
            for name, text in FILES.items():
                definition = self.save("files")
                self.write(f"files/{name}", text.encode(encoding))
                self.assertIn(f"{name}' is saved as UTF-16", call(BFZC, "check", definition, status=2).stderr)
            self.assertIn("saved as UTF-16", call(BFZC, "convert", self.write("a.http", REQUEST.encode(encoding)), "-o", "-", status=2).stderr)

    def test_json_is_read_as_json_and_not_as_yaml(self):
        text = "a \x7f \x85 \x9f \u2028 \u2029 \ufffe \U0001f600 / \0 \\"
        for ensure_ascii, separators in ((True, (",", ":")), (False, ("\t,\n", "\n\t: "))):
            definition = json.dumps({"requests": [{"name": "r", "fields": [text]}]}, ensure_ascii=ensure_ascii, separators=separators)
            self.assertEqual(self.build(definition, suffix=".json").render(), text.encode())
        self.assertIn("a.json:1:42: error: invalid escape", call(BFZC, "check", self.write("a.json", r'{"requests": [{"name": "r", "fields": ["\q"]}]}'), status=2).stderr)

    def test_json_is_refused_in_its_own_words(self):
        requests = '"requests": [{"name": "r"}]'
        for text, says in (("// note\n{%s}", "1:1: error: JSON has no comments"), ('{\n  // it\'s a "note\n  %s}', "2:3: error: JSON has no comments"),
                           ("{/* note */ %s}", "1:2: error: JSON has no comments"), ("{%s} // note", "1:31: error: JSON has no comments"),
                           ('{"protocol": "p" %s}', "error: '}' expected"), ("{%s", "error: '}' expected near end of file"),
                           ('{"protocol": *p, %s}', "1:14: error: invalid token")):
            errors = call(BFZC, "check", self.write("a.json", text % requests), status=2).stderr
            self.assertIn(says, errors)
            self.assertEqual(errors.count("error:"), 1, errors)

    def test_a_comment_that_becomes_part_of_a_json_value_draws_a_warning(self):
        text = '{"target": "tcp://h:1", "requests": [{"name": "r", "fields": ["\\" // /*", {"kind": "u8", "value": 7%s}]}]}'
        self.assertEqual(call(BFZC, "check", self.write("a.json", text % "")).stderr, "")
        self.assertIn("warning: JSON has no comments", call(BFZC, "check", self.write("a.json", text % " // note\n")).stderr)

    def test_a_yaml_escape_that_is_not_one_byte_draws_a_warning(self):
        def warnings(keys):
            return call(BFZC, "check", self.write("a.yaml", f"requests:\n  - {{name: r, {keys}}}\n")).stderr

        self.assertIn(r"a.yaml:2:28: warning: in YAML '\xff' is a character", warnings(r'fields: ["abc\xff"]'))
        for keys in r'fields: [{kind: bytes, value: a, values: [&a "\x80"]}]', r'reply: {until: "\\\xFE"}', r'reply: {expect_pattern: "\xa0"}':
            self.assertIn("[yaml-escape]", warnings(keys), keys)
        for keys in r'fields: ["\x00\x7f \u00ff ÿ \\xff"]', r"reply: {expect_pattern: '\xff'}", r'comment: "caf\xe9"':
            self.assertEqual(warnings(keys), "", keys)
        self.assertEqual(self.build(r'requests: [{name: r, fields: ["\x7f\xff"]}]', suffix=".yaml").render(), b"\x7f\xc3\xbf")

    def test_converted_yaml_has_no_such_escape(self):
        text = "".join(map(chr, range(0xa0, 0x100)))
        call(BFZC, "convert", self.write("a.bfz", f'request r {{ "{text}\\n"; }}'), "-o", self.folder / "a.yaml")
        self.assertEqual(call(BFZC, "check", self.folder / "a.yaml").stderr, "")

    def test_an_empty_definition_is_named(self):
        for name, text in ("a.bfz", ""), ("b.bfz", "# note\n"), ("c.yaml", ""), ("d.yaml", "{}"), ("e.json", ""), ("f.json", "{}"):
            path = self.write(f"folder/{name}", text)
            for command in ("check", path), ("convert", path, "-o", "-"):
                self.assertIn(f"{path}:1:1: error:", call(BFZC, *command, status=2).stderr)

    def test_yaml_keeps_its_places_after_any_line_break(self):
        for line_break in ("\r", "\x85", "\u2028"):
            errors = call(BFZC, "check", self.write("a.yaml", f"# a{line_break}# b\nrequests: []\nnonsense: 1\n"), status=2).stderr
            self.assertIn("a.yaml:3:1: error: unknown key 'nonsense'", errors)


harness.main()
