/* The values that `string`, `delim` and `bytes` try. Each list starts with one of each family and ends with the
 * longest, because a run may be stopped at any time. The compiler drops duplicates.
 *
 * No value may harm a target that acts on it: commands only print, and paths name nothing that exists. */
#include "core/cases/catalog_lists.h"

#define B BFZ_BYTES
#define CANARY BFZ_CANARY_COMMAND " " BFZ_CANARY_WORD
#define TIGHT_CANARY BFZ_CANARY_COMMAND "${IFS}" BFZ_CANARY_WORD

#define LIST(array) array, BFZ_COUNT_OF(array)
#define TEXT(literal) (const struct bfz_bytes[]){B(literal)}, 1
#define LENGTHS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)
#define ONCE LENGTHS(0)
#define RECIPE(shape, family, ...)                          \
    {                                                       \
        BFZ_SHAPE_##shape, BFZ_FAMILY_##family, __VA_ARGS__ \
    }
#define NEAR(limit) (limit) - 1, (limit), (limit) + 1
#define WIDELY_NEAR(limit) (limit) - 2, NEAR(limit), (limit) + 2

/* Buffers are sized in powers of two and in round numbers, with or without room for a NUL or a line end. */
static const uint32_t small_limits[] = {
    NEAR(4),         NEAR(8),          NEAR(12),         WIDELY_NEAR(16),  NEAR(20),  NEAR(24),         NEAR(30),
    WIDELY_NEAR(32), NEAR(40),         NEAR(48),         NEAR(50),         NEAR(60),  WIDELY_NEAR(64),  NEAR(80),
    NEAR(96),        NEAR(100),        WIDELY_NEAR(128), NEAR(200),        NEAR(250), WIDELY_NEAR(256), NEAR(260),
    NEAR(500),       WIDELY_NEAR(512), NEAR(1000),       WIDELY_NEAR(1024)};
static const uint32_t large_limits[] = {NEAR(1500), NEAR(2000), WIDELY_NEAR(2048), WIDELY_NEAR(4096), 5001,
                                        NEAR(8192), 10001,      NEAR(16384),       NEAR(32768),       65000,
                                        NEAR(65536)};

static const struct bfz_bytes formats[] = {B("%s"),        B("%n"),           B("%x%x%x%x"),      B("%p%p%p%p"),
                                           B("%1000000s"), B("%.1000000d"),   B("%99999999999s"), B("%1$s%2$s%99$s"),
                                           B("%*s%*s"),    B("%hn%hn%hn%hn"), B("%%%s%s%s"),      B("\"%s%s%s%s\""),
                                           B("{0}{1}{9}"), B("%@%@%@%@")};
static const struct bfz_bytes paths[] = {B("/"),
                                         B("//"),
                                         B("."),
                                         B(".."),
                                         B("../"),
                                         B("/.."),
                                         B("/./"),
                                         B("/../"),
                                         B("\\"),
                                         B("..\\"),
                                         B("../../../../../../../../bfz-absent"),
                                         B("/../../../../../../../../bfz-absent"),
                                         B("..\\..\\..\\..\\..\\..\\bfz-absent"),
                                         B("....//....//....//bfz-absent"),
                                         B("%2e%2e%2f%2e%2e%2fbfz-absent"),
                                         B("..%252f..%252fbfz-absent"),
                                         B("..%c0%af..%c0%afbfz-absent"),
                                         B("..;/..;/bfz-absent"),
                                         B("~bfz-absent"),
                                         B("C:\\bfz-absent"),
                                         B("\\\\?\\bfz-absent"),
                                         B("bfz-absent::$DATA"),
                                         B("file:///bfz-absent"),
                                         B("NUL")};
static const struct bfz_bytes punctuation[] = {B(" "), B("\t"), B("\""), B("'"), B("`"), B(","), B(";"), B(":"),
                                               B("="), B("&"),  B("?"),  B("#"), B("@"), B("/"), B("."), B("-"),
                                               B("+"), B("*"),  B("|"),  B("!"), B("$"), B("~"), B("^"), B("_"),
                                               B("<"), B(">"),  B("("),  B(")"), B("["), B("]"), B("{"), B("}")};
static const struct bfz_bytes quotes[] = {B("\""), B("'"), B(" "), B("\0")};
static const struct bfz_bytes openers[] = {B("("), B("["), B("{"), B("<a>"), B("{\"a\":")};
static const struct bfz_bytes separators[] = {
    B(" "),  B("/"),  B("."),  B(","),  B(";"),    B("&"),   B("="),    B(":"),  B("\""),      B("'"),
    B("\\"), B("%"),  B("<"),  B("*"),  B("?"),    B("\t"),  B("\r\n"), B("\0"), B("\xff"),    B("9"),
    B("a."), B("a/"), B("a,"), B("a "), B("a=1&"), B("../"), B("%41"),  B("%s"), B("\xc3\xa9")};
/* Escapes and brackets that stop short, so that a decoder which trusts them runs off the end. */
static const struct bfz_bytes unfinished[] = {
    B("%"),      B("%4"),  B("%zz"),        B("%-1"),       B("%u"),  B("%u00"),       B("%25"),     B("%00"),
    B("%0d%0a"), B("\\"),  B("\\x"),        B("\\x4"),      B("\\u"), B("\\u00"),      B("\\ud800"), B("\\777"),
    B("&#"),     B("&#x"), B("&#x110000;"), B("&amp"),      B("=4"),  B("=?utf-8?B?"), B("=?"),      B("${"),
    B("$("),     B("{{"),  B("<!--"),       B("<![CDATA["), B("/*"),  B("xn--")};
static const struct bfz_bytes last_straws[] = {B("%"), B("\\"), B("\""), B("\xc3"), B("\0"),
                                               B("/"), B("."),  B(":"),  B("="),    B("@")};
static const struct bfz_bytes controls[] = {B("\0"),   B("\r"), B("\n"),   B("\r\n"), B("\r\n\r\n"), B("\r\n "),
                                            B("\x01"), B("\b"), B("\x1b"), B("\x7f"), B("\xff"),     B("\xff\xff")};
/* Broken UTF-8, then valid characters that grow or turn around when they are normalised. */
static const struct bfz_bytes encodings[] = {
    B("\x80"),        B("\xc3"),         B("\xe2\x82"),         B("\xf0\x9f\x98"),         B("\xc0\x80"),
    B("\xc0\xaf"),    B("\xed\xa0\x80"), B("\xf4\x90\x80\x80"), B("\xf8\x88\x80\x80\x80"), B("\xef\xbb\xbf"),
    B("\xfe\xff"),    B("\xef\xbf\xbf"), B("\xf0\x9f\x98\x80"), B("\xef\xb7\xba"),         B("\xc4\xb0"),
    B("\xe2\x80\xae")}; /* NOLINT(misc-misleading-bidirectional): that is the test */
static const struct bfz_bytes numbers[] = {
    B("-1"),
    B(""),
    B("99999999999999999999"),
    B("0"),
    B("4294967295"),
    B("2147483648"),
    B("x"),
    B("-0"),
    B("-"),
    B("+1"),
    B(" 1"),
    B("1 "),
    B("1x"),
    B("0x"),
    B("0x10"),
    B("010"),
    B("1.5"),
    B("1e9"),
    B("1e999"),
    B("NaN"),
    B("1,1"),
    B("-128"),
    B("256"),
    B("-32769"),
    B("32768"),
    B("65535"),
    B("65536"),
    B("2147483647"),
    B("-2147483648"),
    B("-2147483649"),
    B("4294967296"),
    B("4294967297"),
    B("9223372036854775807"),
    B("9223372036854775808"),
    B("-9223372036854775808"),
    B("18446744073709551615"),
    B("18446744073709551616"),
    B("7fffffff"),
    B("80000000"),
    B("ffffffff"),
    B("fffffffe"),
    B("8000000000000000"),
    B("ffffffffffffffff"),
    B("fffffffffffffffe"),
    B("10000000000000000"),
    B("00000000000000000000000000000000000000000000000000000000000000000000001"),
    B("9999999999999999999999999999999999999999999999999999999999999999999999999999999999999999999999999999")};
static const struct bfz_bytes canaries[] = {B(";" CANARY ";"),     B("|" CANARY),
                                            B("&&" CANARY),        B("||" CANARY),
                                            B("\n" CANARY "\n"),   B("`" CANARY "`"),
                                            B("$(" CANARY ")"),    B("$(" TIGHT_CANARY ")"),
                                            B("';" CANARY ";'"),   B("'$(" TIGHT_CANARY ")'"),
                                            B("\";" CANARY ";\""), B("& " CANARY " &")};
/* Probes of other interpreters; the conditions are false, so that they select nothing. */
static const struct bfz_bytes injections[] = {B("' AND '1'='2"),
                                              B("\" AND \"1\"=\"2"),
                                              B("1 AND 1=2"),
                                              B(")(bfz=absent"),
                                              B("<bfz>canary</bfz>"),
                                              B("]]>"),
                                              B("&bfz;"),
                                              B("{{7*7}}"),
                                              B("${7*7}"),
                                              B("null"),
                                              B("[]"),
                                              B("{}")};
static const struct bfz_bytes spacing[] = {
    B(""),      B(" "),        B("\t"), B("  "), B(" \t"), B("\r"),   B("\n"),   B("\r\n"), B("\n\r"), B("\r\r\n"),
    B("\r\n "), B("\r\n\r\n"), B("\0"), B("\v"), B("\f"),  B("\xa0"), B("\xff"), B("%"),    B("\\"),   B("A")};
static const struct bfz_bytes fills[] = {B("\0"),   B("\xff"), B("\x80"),     B("\x7f"),
                                         B("\x01"), B("A"),    B("\xc0\x0c"), B("%n")};
static const struct bfz_bytes varints[] = {
    B("\x80"),
    B("\xff\xff\xff\xff"),
    B("\x80\x00"),
    B("\x80\x80\x80\x80\x01"),
    B("\xff\xff\xff\xff\x7f"),
    B("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
    B("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x7f"),
    B("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00")};
static const struct bfz_bytes ber_lengths[] = {B("\x80"),
                                               B("\x81"),
                                               B("\xff"),
                                               B("\x81\x00"),
                                               B("\x84\xff\xff\xff\xff"),
                                               B("\x84\x80\x00\x00\x00"),
                                               B("\x84\xff\xff\xff\xfa"),
                                               B("\x88\xff\xff\xff\xff\xff\xff\xff\xff"),
                                               B("\x89\x01\x00\x00\x00\x00\x00\x00\x00\x00")};
static const struct bfz_bytes ber_integers[] = {
    B(""), B("\x00\x00\x01"), B("\xff\xff\xff"), B("\x80\x00\x00\x00\x00\x00\x00\x00"),
    B("\x7f\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")};

static const struct bfz_recipe string_recipes[] = {
    RECIPE(ALONE, SHORT, TEXT(""), ONCE),
    RECIPE(EXTEND, LONG, TEXT("A"), LENGTHS(300)),
    RECIPE(EXTEND, FORMAT, TEXT("%s%n"), LENGTHS(48)),
    RECIPE(AFTER, ESCAPE, TEXT("%"), ONCE),
    RECIPE(AS_NUMBER, NUMBER, TEXT("-1"), ONCE),
    RECIPE(EXTEND, LONG, TEXT("A"), LENGTHS(5000, 70)),
    RECIPE(INSIDE, CONTROL, TEXT("\0"), ONCE),
    RECIPE(ALONE, PATH, TEXT("../../../../../../../../bfz-absent"), ONCE),
    RECIPE(AFTER, ENCODING, TEXT("\xf0\x9f"), ONCE),
    RECIPE(AFTER, CANARY, TEXT(";" CANARY ";"), ONCE),
    RECIPE(BEFORE, PUNCTUATION, TEXT("\""), ONCE),
    RECIPE(AFTER, ESCAPE, TEXT("\\"), ONCE),
    RECIPE(LESS, SHORT, TEXT(""), LENGTHS(1, 2)),
    RECIPE(HEAD, SHORT, TEXT(""), LENGTHS(1, 2, 3, 4, 8)),
    RECIPE(TAIL, SHORT, TEXT(""), LENGTHS(1)),
    RECIPE(OTHER_CASE, PUNCTUATION, TEXT(""), ONCE),
    RECIPE(COPIES, LONG, TEXT(""), LENGTHS(2, 20, 300)),
    RECIPE(AFTER, ESCAPE, LIST(unfinished), ONCE),
    RECIPE(AS_NUMBER, NUMBER, LIST(numbers), ONCE),
    RECIPE(EXTEND, LONG, TEXT("A"), LIST(small_limits)),
    RECIPE(ALONE, PUNCTUATION, LIST(punctuation), ONCE),
    RECIPE(AFTER, PUNCTUATION, LIST(punctuation), ONCE),
    RECIPE(BEFORE, PUNCTUATION, LIST(punctuation), ONCE),
    RECIPE(AROUND, PUNCTUATION, LIST(quotes), ONCE),
    RECIPE(INSIDE, PUNCTUATION, LIST(quotes), ONCE),
    RECIPE(ALONE, FORMAT, LIST(formats), ONCE),
    RECIPE(ALONE, PATH, LIST(paths), ONCE),
    RECIPE(AFTER, PATH, TEXT("/../../../../../../../../bfz-absent"), ONCE),
    RECIPE(ALONE, CONTROL, LIST(controls), ONCE),
    RECIPE(INSIDE, CONTROL, LIST(controls), ONCE),
    RECIPE(AFTER, CONTROL, LIST(controls), ONCE),
    RECIPE(AFTER, ENCODING, LIST(encodings), ONCE),
    RECIPE(ALONE, ESCAPE, LIST(last_straws), ONCE),
    RECIPE(AFTER, CANARY, LIST(canaries), ONCE),
    RECIPE(AFTER, PUNCTUATION, LIST(injections), ONCE),
    RECIPE(EXTEND, LONG, LIST(separators), LENGTHS(100, 1100)),
    RECIPE(FILL, LONG, LIST(separators), LENGTHS(250)),
    RECIPE(FILL, LONG, TEXT("A"), LENGTHS(33, 65, 129, 257, 513, 1025, 4097)),
    RECIPE(LONG_BEFORE, LONG, TEXT("A"), LENGTHS(70, 300, 5000)),
    RECIPE(LONG_THEN, LONG, LIST(last_straws), LENGTHS(255, 1023)),
    RECIPE(FILL, LONG, LIST(openers), LENGTHS(200, 20000)),
    RECIPE(EXTEND, LONG, TEXT("A"), LIST(large_limits)),
    RECIPE(EXTEND, LONG, LIST(separators), LENGTHS(9000)),
    RECIPE(EXTEND, LONG, TEXT("A"), LENGTHS(131073, 1000000)),
};

static const struct bfz_recipe delim_recipes[] = {
    RECIPE(ALONE, SHORT, TEXT(""), ONCE),
    RECIPE(COPIES, LONG, TEXT(""), LENGTHS(2, 300)),
    RECIPE(ALONE, CONTROL, LIST(spacing), ONCE),
    RECIPE(LESS, SHORT, TEXT(""), LENGTHS(1)),
    RECIPE(TAIL, SHORT, TEXT(""), LENGTHS(1)),
    RECIPE(ALONE, PUNCTUATION, LIST(punctuation), ONCE),
    RECIPE(AROUND, PUNCTUATION, LIST(quotes), ONCE),
    RECIPE(AFTER, PUNCTUATION, LIST(quotes), ONCE),
    RECIPE(BEFORE, PUNCTUATION, LIST(quotes), ONCE),
    RECIPE(COPIES, LONG, TEXT(""), LENGTHS(3, 5, 10, 33, 65, 129, 1025, 5000)),
    RECIPE(COPIES, LONG, TEXT("a"), LENGTHS(2, 10, 33, 129, 1025)),
    RECIPE(EXTEND, LONG, TEXT(" "), LENGTHS(300, 5000)),
    RECIPE(COPIES, LONG, TEXT(""), LENGTHS(32769)),
};

static const struct bfz_recipe bytes_recipes[] = {
    RECIPE(ALONE, SHORT, TEXT(""), ONCE),
    RECIPE(EXTEND, LONG, TEXT("A"), LENGTHS(250, 300)),
    RECIPE(LESS, SHORT, TEXT(""), LENGTHS(1, 2)),
    RECIPE(FILL, CONTROL, TEXT("\xff"), LENGTHS(8)),
    RECIPE(EXTEND, LONG, TEXT("A"), LENGTHS(5000, 70)),
    RECIPE(HEAD, SHORT, TEXT(""), LENGTHS(1, 2, 3, 4, 8)),
    RECIPE(TAIL, SHORT, TEXT(""), LENGTHS(1)),
    RECIPE(AFTER, CONTROL, LIST(fills), ONCE),
    RECIPE(COPIES, LONG, TEXT(""), LENGTHS(2, 20, 300)),
    RECIPE(FILL, CONTROL, LIST(fills), LENGTHS(1, 2, 4, 16)),
    RECIPE(FILL, LONG, LIST(fills), LENGTHS(255, 1100)),
    RECIPE(EXTEND, LONG, TEXT("A"), LIST(small_limits)),
    RECIPE(EXTEND, LONG, TEXT("A"), LIST(large_limits)),
    RECIPE(EXTEND, LONG, TEXT("A"), LENGTHS(131073)),
};

const struct bfz_catalog bfz_catalog_string = {LIST(string_recipes), false};
const struct bfz_catalog bfz_catalog_delim = {LIST(delim_recipes), false};
const struct bfz_catalog bfz_catalog_bytes = {LIST(bytes_recipes), true};

const struct bfz_bytes *bfz_malformed_numbers(enum bfz_format format, uint32_t *count)
{
    static const struct {
        const struct bfz_bytes *values;
        uint32_t count;
    } lists[] = {
        [BFZ_BINARY] = {NULL, 0},        [BFZ_DECIMAL] = {LIST(numbers)},        [BFZ_HEX] = {LIST(numbers)},
        [BFZ_VARINT] = {LIST(varints)},  [BFZ_BER_LENGTH] = {LIST(ber_lengths)}, [BFZ_BER_INT] = {LIST(ber_integers)},
        [BFZ_BASE128] = {LIST(varints)},
    };
    *count = lists[format].count;
    return lists[format].values;
}
