/* A fuzzer's command line. */
#ifndef BFZ_CLI_H
#define BFZ_CLI_H

#include "core/cases/selection.h"
#include "exchange/rig.h"
#include "record/text.h"

enum { BFZ_EXIT_CLEAN = 0, BFZ_EXIT_FINDING = 1, BFZ_EXIT_FAILED = 2, BFZ_EXIT_INTERRUPTED = 130 };

enum bfz_command_id {
    BFZ_INFO,
    BFZ_RENDER,
    BFZ_GENERATE,
    BFZ_CHECK,
    BFZ_RUN,
    BFZ_REPORT,
    BFZ_REPLAY,
    BFZ_OPEN,
    BFZ_MERGE,
    BFZ_COMMAND_COUNT,
};

/* A text that is not given is NULL, and a number without a default is BFZ_UNLIMITED. */
struct bfz_options {
    struct bfz_settings settings;
    struct bfz_buffer operands; /* const char * */
    struct bfz_buffer kept;     /* const char *: names and values of the options that a record keeps */
    bool help, json, definition;

    uint64_t start, end, max_depth;
    const char *id, *stages, *combinatorial, *shard, *order, *feedback, *corpus;
    struct bfz_buffer only, skip; /* const char * */

    bool explain, exact, findings, text_dump;
    const char *format, *out_dir, *host, *port;
    const char *db, *output, *resume, *record_passes, *csv_out, *junit, *pcap, *export_dir, *html;

    uint64_t web_port;
    bool no_web;
};

struct bfz_invocation {
    const struct bfz_protocol *protocol;
    enum bfz_command_id command;
    struct bfz_options options;
    const char *program; /* how to call this fuzzer, ready for a shell */
    struct bfz_sequence *sequence;
    struct bfz_arena arena; /* for texts that options point at */
    struct bfz_error error; /* printed by bfz_main, which then exits with BFZ_EXIT_FAILED */
};

/* Each returns the exit status. */
typedef int bfz_command_fn(struct bfz_invocation *invocation);
bfz_command_fn bfz_command_info, bfz_command_render, bfz_command_generate, bfz_command_check, bfz_command_run,
    bfz_command_report, bfz_command_replay, bfz_command_open, bfz_command_merge;

/* options.c */
void bfz_options_init(struct bfz_options *options);
void bfz_options_release(struct bfz_options *options);
BFZ_MUST_USE bool bfz_options_parse(struct bfz_invocation *invocation, int argc, char **argv);
void bfz_options_help(enum bfz_command_id command, struct bfz_buffer *out);
/* The options that decide what is sent, as text for a record. */
void bfz_options_write_kept(const struct bfz_options *options, struct bfz_buffer *out);
/* Takes those options from a record. With `must_agree`, the command line may only repeat them or move the end. */
BFZ_MUST_USE bool bfz_options_read_kept(struct bfz_invocation *invocation, const char *text, bool must_agree);

/* The first operand, or NULL. */
static inline const char *bfz_operand(const struct bfz_invocation *invocation)
{
    return invocation->options.operands.length ? *BFZ_AT(const char *, invocation->options.operands, 0) : NULL;
}

/* choice.c: the cases that the options choose. */
struct bfz_choice {
    struct bfz_selection selection;
    struct bfz_case single;
    bool is_single;
    bool leaves_combinations; /* only because nothing bounds the command or asks for them */
};

/* In the order of their bits. */
extern const char *const bfz_stage_names[3];
/* Release the selection either way. */
BFZ_MUST_USE bool bfz_choose_cases(struct bfz_invocation *invocation, bool spread_by_default,
                                   struct bfz_choice *choice);
/* Tells the user how to go on to the combinations, if they were left. */
void bfz_suggest_combinations(const struct bfz_invocation *invocation, const struct bfz_choice *choice);

/* connect.c */
/* Settles `settings.target`: the command line's, else the record's, else the definition's. `store` may be NULL. */
BFZ_MUST_USE bool bfz_choose_target(struct bfz_invocation *invocation, struct bfz_store *store);
/* Whether a record's target may be used without the user naming it again. */
bool bfz_trusts_recorded_target(const struct bfz_protocol *protocol, const char *url);
/* Sets up the rig and brings the target up. Call bfz_disconnect either way, on a rig that started as zeros. */
BFZ_MUST_USE bool bfz_connect(struct bfz_invocation *invocation, struct bfz_rig *rig, bfz_notice_fn *notice,
                              void *context);
/* Ends the target if it is ours, takes over the rig's error, and returns the exit status. */
int bfz_disconnect(struct bfz_invocation *invocation, struct bfz_rig *rig, int status);

/* report.c */
/* Adds the findings and the summary, and returns the exit status that they make. */
int bfz_summarise(struct bfz_invocation *invocation, struct bfz_store *store, const char *record,
                  struct bfz_buffer *out);
/* Whether the options send a file to standard output, which then gets nothing else. */
bool bfz_is_output_taken(const struct bfz_options *options);
/* Writes the files that the options ask for. */
BFZ_MUST_USE bool bfz_write_exports(struct bfz_invocation *invocation, struct bfz_store *store, const char *record);

/* definition.c: adds what `info --definition` prints. */
void bfz_write_definition(struct bfz_invocation *invocation, struct bfz_buffer *out);

/* terminal.c */
/* Writes "bfz: TEXT" to standard error, where the text cannot act on a terminal. It is a bfz_notice_fn. */
void bfz_say(void *unused, const char *text);
/* The same for a short text. */
void bfz_sayf(const char *format, ...) BFZ_PRINTF(1);
/* Writes and empties `text`. */
bool bfz_print(struct bfz_buffer *text, struct bfz_error *error);

#endif
