/* Every option of every command, in one table that also makes the help. */
#include "cli/options.h"

#include <stddef.h>

#include "cli/invocation.h"
#include "cli/scheduler.h"
#include "core/basics/guess.h"
#include "core/render/render.h"

enum type { FLAG, TEXT, TEXTS, NUMBER, NUMBER_OR_ALL, TIME };

/* A record keeps what decides the bytes sent. Of that, only where the run ends may change on --resume. */
enum keeping { NOT_KEPT, KEPT, KEPT_END };

struct option_spec {
    const char *name, *value_name;
    enum type type;
    size_t offset;
    unsigned commands;
    const char *help; /* {} stands for `usual` */
    enum keeping keeping;
    uint64_t least, most;
    uint64_t usual; /* the value of a number or a time that is not given */
};

#define AT(member) offsetof(struct bfz_options, member)
#define SETTING(member) AT(settings.member)
#define IN(command) (1U << BFZ_##command)
#define CHOOSING (IN(GENERATE) | IN(RUN))
#define SENDING (IN(CHECK) | IN(RUN) | IN(REPLAY))
#define RENDERING (IN(RENDER) | IN(GENERATE) | SENDING)
#define ANY_COUNT(least_value) .least = (least_value), .most = BFZ_SATURATED
#define ANY_TIME(least_ms) .least = (least_ms), .most = UINT64_C(366) * 24 * 3600 * 1000

enum { USUAL_PAGE_PORT = 26000 };

static const struct option_spec specs[] = {
    {"target", "URL", TEXT, SETTING(target), SENDING,
     .help = "HOST:PORT, udp://, tls://, tcp-listen://, unix:, file: and more; {port} is a free port"},
    {"host", "HOST", TEXT, AT(host), IN(REPLAY), .help = "another host than the record's"},
    {"port", "PORT", TEXT, AT(port), IN(REPLAY), .help = "another port than the record's"},
    {"target-cmd", "CMD", TEXT, SETTING(target_cmd), SENDING,
     .help = "start, watch and restart the target; {port} is its port, {file} its file"},
    {"restart-cmd", "CMD", TEXT, SETTING(restart_cmd), SENDING,
     .help = "restarts a target that runs elsewhere, such as by a power switch"},
    {"monitor-cmd", "CMD", TEXT, SETTING(monitor_cmd), SENDING,
     .help = "a health check between cases; it is a finding if it fails"},
    {"jobs", "N", NUMBER, SETTING(jobs), IN(RUN), "cases in flight ({})", .least = 1, .most = 4096, .usual = 1},
    {"instances", "N", NUMBER, SETTING(instances), IN(RUN), "copies of --target-cmd, each on its own {port} ({})",
     .least = 1, .most = BFZ_MOST_INSTANCES, .usual = 1},
    {"duration", "TIME", TIME, SETTING(duration_ms), IN(RUN), "end after this long, triage included, such as 90s or 2h",
     ANY_TIME(1), .usual = BFZ_UNLIMITED},
    {"stop-on-finding", NULL, FLAG, SETTING(stop_on_finding), IN(RUN), .help = "end after the first finding"},

    {"feedback", "replies|coverage", TEXT, AT(feedback), IN(RUN),
     "also vary the cases that get new replies, or reach new code in a build by afl-clang-fast", .keeping = KEPT},
    {"seed", "N", NUMBER, SETTING(seed), IN(RUN), "of the feedback's random choices ({})", KEPT_END, ANY_COUNT(0),
     .usual = 0},
    {"corpus", "RECORD", TEXT, AT(corpus), IN(RUN),
     .help = "start the feedback from the cases that an earlier run kept"},

    {"id", "ID", TEXT, AT(id), CHOOSING | IN(RENDER) | IN(REPLAY), "one case, by its id or number", .keeping = KEPT},
    {"findings", NULL, FLAG, AT(findings), IN(REPLAY),
     .help = "every finding's smallest reproducer, as a regression test"},
    {"exact", NULL, FLAG, AT(exact), IN(REPLAY), .help = "send the recorded bytes even if they hold a captured value"},
    {"start", "N", NUMBER, AT(start), CHOOSING, "the first case number", KEPT, ANY_COUNT(1), .usual = 1},
    {"end", "N", NUMBER, AT(end), CHOOSING, "the last case number", KEPT_END, ANY_COUNT(1), .usual = BFZ_UNLIMITED},
    {"limit", "N", NUMBER, SETTING(limit), CHOOSING, "at most this many cases", KEPT_END, ANY_COUNT(0),
     .usual = BFZ_UNLIMITED},
    {"only", "PATH", TEXTS, AT(only), CHOOSING | IN(CHECK), "only this request, field or path; may be repeated",
     .keeping = KEPT},
    {"skip", "PATH|ID", TEXTS, AT(skip), CHOOSING | IN(CHECK), "not this request, field, path or case; may be repeated",
     .keeping = KEPT},
    {"stages", "LIST", TEXT, AT(stages), CHOOSING, "some of fields,structure,combinations", .keeping = KEPT},
    {"max-depth", "N", NUMBER, AT(max_depth), CHOOSING, "mutate at most this many fields together", KEPT_END,
     ANY_COUNT(1), .usual = BFZ_UNLIMITED},
    {"combinatorial", "true|false", TEXT, AT(combinatorial), CHOOSING,
     "combinations, which are on if --duration, --limit or --end is given", .keeping = KEPT_END},
    {"order", "sequential|spread", TEXT, AT(order), CHOOSING,
     "spread, the default of 'run', takes every field's most telling values first", .keeping = KEPT},
    {"shard", "I/N|auto", TEXT, AT(shard), CHOOSING,
     "share I of N, from 0; auto, or auto/N, asks Slurm, Kubernetes or GitLab CI", .keeping = KEPT},
    {"max-bytes", "N", NUMBER, SETTING(max_bytes), RENDERING, "skip a case whose message is longer ({})", KEPT, 0,
     BFZ_LARGEST_MAX_BYTES, .usual = BFZ_DEFAULT_MAX_BYTES},
    {"set", "NAME=VALUE", TEXTS, SETTING(assignments), RENDERING, "a variable's starting value; may be repeated",
     .keeping = KEPT},

    {"timeout", "TIME", TIME, SETTING(timeout_ms), SENDING, "the deadline of each connect, send and reply ({})",
     ANY_TIME(1), .usual = 5000},
    {"full-wait", NULL, FLAG, SETTING(full_wait), IN(RUN),
     .help = "give every reply the whole timeout, not a wait fitted to the target"},
    {"max-reply-bytes", "N", NUMBER, SETTING(max_reply_bytes), SENDING, "read at most this much of a reply ({})",
     .least = 1, .most = BFZ_LARGEST_MAX_BYTES, .usual = 65536},
    {"keep-open", NULL, FLAG, SETTING(keep_open), SENDING,
     .help = "never close the sending side after the last message"},
    {"reuse-connection", NULL, FLAG, SETTING(reuse_connection), IN(RUN) | IN(REPLAY),
     "keep a connection for as long as the target does", .keeping = KEPT_END},
    {"rate", "N", NUMBER, SETTING(rate), IN(RUN), "at most this many cases a second", .least = 1, .most = 1000000},
    {"sleep-between-ms", "N", NUMBER, SETTING(sleep_between_ms), IN(RUN), "pause between cases", .least = 0,
     .most = 86400000},
    {"start-timeout", "TIME", TIME, SETTING(start_timeout_ms), SENDING,
     "how long the target, or a command, may take to start ({})", ANY_TIME(1), .usual = 60000},
    {"late", "TIME", TIME, SETTING(late_ms), IN(RUN) | IN(REPLAY), "how long after its case a crash is looked for ({})",
     ANY_TIME(0), .usual = 500},
    {"retries", "N", NUMBER, SETTING(retries), IN(RUN),
     "give a lost target up after this many more tries, a second or a restart apart", ANY_COUNT(0),
     .usual = BFZ_UNLIMITED},
    {"retry-timeout", "TIME", TIME, SETTING(retry_timeout_ms), IN(RUN), "give a lost target up after this long",
     ANY_TIME(0), .usual = BFZ_UNLIMITED},
    {"restart-interval", "N", NUMBER, SETTING(restart_interval), IN(RUN), "restart the target after every N cases",
     ANY_COUNT(1), .usual = BFZ_UNLIMITED},
    {"crash-threshold-element", "N", NUMBER, SETTING(threshold_element), IN(RUN),
     "drop a field's other cases after N crashes", ANY_COUNT(1), .usual = BFZ_UNLIMITED},
    {"crash-threshold-request", "N", NUMBER, SETTING(threshold_request), IN(RUN),
     "drop a request's other cases after N crashes", ANY_COUNT(1), .usual = BFZ_UNLIMITED},

    {"db", "FILE", TEXT, AT(db), IN(RUN), .help = "the record (bfz-results/run-<UTC>.db)"},
    {"out", "RECORD", TEXT, AT(db), IN(MERGE), .help = "the new record; -o for short"},
    {"resume", "RECORD", TEXT, AT(resume), IN(RUN),
     .help = "go on with a record's choice of cases, into the same file"},
    {"record-passes", "N|all", NUMBER_OR_ALL, AT(record_passes), IN(RUN),
     .help = "keep the traffic of this many cases before each finding ({})", .most = 100000, .usual = 10},
    {"output", "FILE", TEXT, AT(output), IN(RUN), .help = "also write every case's traffic as JSON Lines"},
    {"web-port", "N", NUMBER, AT(web_port), IN(RUN), "the live page's port ({}, or the next free one); 0 for any",
     .least = 0, .most = UINT16_MAX, .usual = USUAL_PAGE_PORT},
    {"no-web", NULL, FLAG, AT(no_web), IN(RUN), .help = "serve no page"},
    {"ui-port", "N", NUMBER, AT(web_port), IN(OPEN), "the page's port ({}, or the next free one); 0 for any",
     .least = 0, .most = UINT16_MAX, .usual = USUAL_PAGE_PORT},
    {"json", NULL, FLAG, AT(json), IN(INFO) | IN(REPORT), .help = "as JSON"},
    {"text-dump", NULL, FLAG, AT(text_dump), IN(RUN) | IN(REPORT), .help = "print every case with its traffic"},
    {"csv-out", "FILE", TEXT, AT(csv_out), IN(RUN) | IN(REPORT), .help = "write a row for each case"},
    {"junit", "FILE", TEXT, AT(junit), IN(RUN) | IN(REPORT),
     .help = "write JUnit XML, with a failure for each finding"},
    {"html", "FILE", TEXT, AT(html), IN(RUN) | IN(REPORT), .help = "write the run page as one file"},
    {"pcap", "FILE", TEXT, AT(pcap), IN(REPORT), .help = "write the recorded traffic as a capture"},
    {"export", "DIR", TEXT, AT(export_dir), IN(REPORT),
     .help = "write each finding's bytes, output and a reproducer script"},
    {"definition", NULL, FLAG, AT(definition), IN(INFO), .help = "print the definition, and the files that it names"},
    {"explain", NULL, FLAG, AT(explain), IN(RENDER), .help = "a hex dump labelled by field"},
    {"format", "jsonl|raw", TEXT, AT(format), IN(GENERATE), .help = "raw writes the payloads back to back"},
    {"out-dir", "DIR", TEXT, AT(out_dir), IN(GENERATE), .help = "write each payload to a file of its own"},
    {"help", NULL, FLAG, AT(help), ~0U, .help = "this text"},
};

static void *member_of(struct bfz_options *options, const struct option_spec *spec)
{
    return (char *)options + spec->offset;
}

static bool is_in(const struct option_spec *spec, enum bfz_command_id command)
{
    return spec->commands >> command & 1;
}

void bfz_options_init(struct bfz_options *options)
{
    *options = (struct bfz_options){0};
    for (const struct option_spec *spec = specs; spec < specs + BFZ_COUNT_OF(specs); spec++) {
        if (spec->usual)
            *(uint64_t *)member_of(options, spec) = spec->usual;
    }
}

bool bfz_options_lacked_memory(const struct bfz_invocation *invocation)
{
    const struct bfz_options *options = &invocation->options;
    return invocation->arena.failed || options->settings.assignments.failed || options->operands.failed ||
           options->kept.failed || options->only.failed || options->skip.failed;
}

void bfz_options_release(struct bfz_options *options)
{
    struct bfz_buffer *lists[] = {&options->settings.assignments, &options->operands, &options->kept, &options->only,
                                  &options->skip};
    for (size_t i = 0; i < BFZ_COUNT_OF(lists); i++)
        bfz_buffer_release(lists[i]);
}

static const struct option_spec *find_spec(const char *name, size_t length)
{
    for (const struct option_spec *spec = specs; spec < specs + BFZ_COUNT_OF(specs); spec++) {
        if (strlen(spec->name) == length && strncmp(spec->name, name, length) == 0)
            return spec;
    }
    return NULL;
}

static bool add_text(struct bfz_invocation *invocation, struct bfz_buffer *list, const char *text)
{
    return bfz_buffer_append(list, &text, sizeof text) || bfz_fail_memory(&invocation->error);
}

static bool read_number(const struct option_spec *spec, const char *value, uint64_t *out, struct bfz_error *error)
{
    struct bfz_number number = {0};
    bool is_read = spec->type == TIME
                       ? strcmp(value, "0") == 0 || bfz_time_parse(bfz_bytes_from_text(value), &number.bits)
                       : bfz_number_parse(bfz_bytes_from_text(value), &number);
    *out = number.bits;
    if (is_read && !number.negative && number.bits >= spec->least && number.bits <= spec->most)
        return true;
    if (spec->type == TIME)
        return bfz_fail(error, "--%s takes a time with its unit, such as 250ms, 5s, 2m or 1h, up to a year; not '%s'",
                        spec->name, value);
    return bfz_fail(error, "--%s takes a whole number from %llu to %llu, not '%s'", spec->name,
                    (unsigned long long)spec->least, (unsigned long long)spec->most, value);
}

static bool read_number_or_all(const struct option_spec *spec, const char *value, uint64_t *out,
                               struct bfz_error *error)
{
    struct bfz_number number = bfz_unsigned(BFZ_UNLIMITED);
    bool is_all = strcmp(value, "all") == 0;
    if (!is_all && (!bfz_number_parse(bfz_bytes_from_text(value), &number) || number.bits > spec->most))
        return bfz_fail(error, "--%s is 'all' or a number up to %llu, not '%s'", spec->name,
                        (unsigned long long)spec->most, value);
    *out = number.bits;
    return true;
}

static bool add_pair(struct bfz_invocation *invocation, struct bfz_buffer *list, const char *name, const char *value)
{
    return add_text(invocation, list, name) && add_text(invocation, list, value);
}

static bool apply(struct bfz_invocation *invocation, const struct option_spec *spec, const char *value)
{
    void *member = member_of(&invocation->options, spec);
    if (spec->offset == AT(shard) && !bfz_resolve_shard(invocation, &value))
        return false;
    if (spec->keeping != NOT_KEPT && !add_pair(invocation, &invocation->options.kept, spec->name, value))
        return false;
    switch (spec->type) {
    case FLAG:
        *(bool *)member = true;
        break;
    case TEXT:
        *(const char **)member = value;
        break;
    case TEXTS:
        return add_text(invocation, member, value);
    case NUMBER:
    case TIME:
        return read_number(spec, value, member, &invocation->error);
    case NUMBER_OR_ALL:
        return read_number_or_all(spec, value, member, &invocation->error);
    }
    return true;
}

static bool refuse_option(struct bfz_invocation *invocation, const char *argument, size_t length)
{
    struct bfz_guess guess = {
        .typed = (const char *)bfz_arena_copy(&invocation->arena, bfz_bytes_of(argument, length)).data};
    guess.typed += strspn(guess.typed, "-");
    for (const struct option_spec *spec = specs; spec < specs + BFZ_COUNT_OF(specs); spec++) {
        if (is_in(spec, invocation->command))
            bfz_guess_offer(&guess, spec->name);
    }
    return bfz_fail(&invocation->error, "this command has no option '%.*s'; %s%s%s", (int)length, argument,
                    guess.best ? "did you mean --" : "--help lists them", guess.best ? guess.best : "",
                    guess.best ? "?" : "");
}

static const char *spelled_out(const char *argument, enum bfz_command_id command)
{
    if (strcmp(argument, "-h") == 0)
        return "--help";
    if (strcmp(argument, "-o") == 0 && command == BFZ_MERGE)
        return "--out";
    return argument;
}

bool bfz_options_parse(struct bfz_invocation *invocation, int argc, char **argv)
{
    bool has_options = true;
    bool is_valid = true;
    for (int i = 0; i < argc && is_valid; i++) {
        const char *argument = has_options ? spelled_out(argv[i], invocation->command) : argv[i];
        size_t length = strcspn(argument, "=");
        const struct option_spec *spec = strncmp(argument, "--", 2) == 0 ? find_spec(argument + 2, length - 2) : NULL;
        if (!has_options || argument[0] != '-' || !argument[1])
            is_valid = add_text(invocation, &invocation->options.operands, argument);
        else if (strcmp(argument, "--") == 0)
            has_options = false;
        else if (!spec || !is_in(spec, invocation->command))
            is_valid = refuse_option(invocation, argument, length);
        else if (spec->type == FLAG && argument[length])
            is_valid = bfz_fail(&invocation->error, "--%s takes no value", spec->name);
        else if (spec->type == FLAG)
            is_valid = apply(invocation, spec, "");
        else if (argument[length])
            is_valid = apply(invocation, spec, argument + length + 1);
        else if (i + 1 < argc)
            is_valid = apply(invocation, spec, argv[++i]);
        else
            is_valid = bfz_fail(&invocation->error, "--%s needs a value: %s", spec->name, spec->value_name);
    }
    return is_valid;
}

static void add_usual(struct bfz_buffer *out, const struct option_spec *spec)
{
    unsigned long long usual = spec->usual;
    if (spec->type != TIME)
        bfz_buffer_printf(out, "%llu", usual);
    else if (usual % 1000 == 0)
        bfz_buffer_printf(out, "%llus", usual / 1000);
    else
        bfz_buffer_printf(out, "%llums", usual);
}

static void add_help(struct bfz_buffer *out, const struct option_spec *spec)
{
    enum { COLUMN = 30 };
    const char *rest = spec->help;
    const char *hole = strstr(rest, "{}");
    bfz_buffer_printf(out, "  --%s %-*s", spec->name, COLUMN - 3 - (int)strlen(spec->name),
                      spec->value_name ? spec->value_name : "");
    if (hole) {
        bfz_buffer_append(out, rest, (size_t)(hole - rest));
        add_usual(out, spec);
        rest = hole + strlen("{}");
    }
    bfz_buffer_printf(out, "%s\n", rest);
}

void bfz_options_help(enum bfz_command_id command, struct bfz_buffer *out)
{
    for (const struct option_spec *spec = specs; spec < specs + BFZ_COUNT_OF(specs); spec++) {
        if (is_in(spec, command))
            add_help(out, spec);
    }
}

/* Values are in hex, since an argument need not be UTF-8. */
void bfz_options_write_kept(const struct bfz_options *options, struct bfz_buffer *out)
{
    for (size_t i = 0; i + 1 < BFZ_LENGTH(const char *, options->kept); i += 2) {
        bfz_buffer_printf(out, "%s=", *BFZ_AT(const char *, options->kept, i));
        bfz_buffer_add_hex(out, bfz_bytes_from_text(*BFZ_AT(const char *, options->kept, i + 1)));
        bfz_buffer_add_byte(out, '\n');
    }
}

/* Whether the first `count` entries of `kept` have the option; with that value, unless it is NULL. */
static bool has_kept(const char *const *kept, size_t count, const char *name, const char *value)
{
    for (size_t i = 0; i + 1 < count; i += 2) {
        if (strcmp(kept[i], name) == 0 && (!value || strcmp(kept[i + 1], value) == 0))
            return true;
    }
    return false;
}

bool bfz_options_read_kept(struct bfz_invocation *invocation, const char *text, bool must_agree)
{
    struct bfz_buffer *kept = &invocation->options.kept;
    size_t given = BFZ_LENGTH(const char *, *kept);
    struct bfz_buffer recorded = {0};
    struct bfz_buffer value = {0};
    for (struct bfz_bytes rest = bfz_bytes_from_text(text), line;
         !bfz_failed(&invocation->error) && bfz_take_line(&rest, &line);) {
        size_t length = bfz_bytes_find(line, bfz_bytes_from_text("="));
        const struct option_spec *spec = length == BFZ_NOT_FOUND ? NULL : find_spec((const char *)line.data, length);
        value.length = 0;
        if (!spec || !spec->keeping || !bfz_buffer_add_unhexed(&value, bfz_bytes_slice(line, length + 1, SIZE_MAX))) {
            bfz_fail(&invocation->error, "the record has an option that this fuzzer does not know");
            break;
        }
        const char *copy = (const char *)bfz_arena_copy(&invocation->arena, bfz_buffer_bytes(&value)).data;
        if (value.failed || invocation->arena.failed)
            break;
        const char *wanted = must_agree && spec->keeping == KEPT ? copy : NULL;
        bool is_given = has_kept((const char *const *)kept->data, given, spec->name, wanted);
        bool is_taken = is_in(spec, invocation->command) && (must_agree || spec->offset != AT(id));
        if (add_pair(invocation, &recorded, spec->name, copy) && is_taken && !is_given)
            apply(invocation, spec, copy);
    }
    if (value.failed || recorded.failed)
        kept->failed = true;
    if (bfz_options_lacked_memory(invocation))
        bfz_fail_memory(&invocation->error);
    for (size_t i = 0; must_agree && i + 1 < given; i += 2) {
        const char *const *option = BFZ_AT(const char *, *kept, i);
        if (find_spec(option[0], strlen(option[0]))->keeping == KEPT &&
            !has_kept((const char *const *)recorded.data, BFZ_LENGTH(const char *, recorded), option[0], option[1]))
            bfz_fail(&invocation->error,
                     "--resume goes on with the record's choice of cases, which did not have --%s %s", option[0],
                     option[1]);
    }
    bfz_buffer_release(&recorded);
    bfz_buffer_release(&value);
    return !bfz_failed(&invocation->error);
}
