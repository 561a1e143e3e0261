/* What a target prints, in which a sanitizer's report is looked for; and the same bytes as a command to split. The
 * first byte picks how the target ended, and the size of the pieces in which its output comes. */
#include "fuzz.h"
#include "oracle/oracle.h"
#include "platform/linux/words.h"
#include "platform/tail.h"

extern const struct bfz_oracle_ops bfz_oracle_fault;

static void read_as_output(struct bfz_bytes text, uint8_t choice)
{
    static const struct bfz_fault faults[] = {
        {.kind = BFZ_FAULT_ABORT, .name = "SIGABRT"},
        {.kind = BFZ_FAULT_SIGNAL, .name = "SIGSEGV", .stack = {1, false, {{"f", "a.c:1"}}}},
        {.kind = BFZ_FAULT_EXIT, .name = "exit status 1"},
        {.kind = BFZ_FAULT_HANG, .stack = {1, false, {{"g", "a.c:2"}}}}};
    size_t piece = (size_t)1 << (choice / BFZ_COUNT_OF(faults) % 16);
    struct bfz_tail in_pieces = {0};
    struct bfz_tail whole = {0};
    for (size_t at = 0; at < text.length; at += piece)
        bfz_tail_add(&in_pieces, bfz_bytes_slice(text, at, piece));
    bfz_tail_add(&whole, text);
    REQUIRE(in_pieces.report == whole.report);

    struct bfz_symptom symptom = {.output = in_pieces.text};
    bfz_oracle_fault.after_stop(
        &(struct bfz_target){.ops = &(struct bfz_target_ops){0}, .fault = faults[choice % BFZ_COUNT_OF(faults)]},
        &symptom);
    REQUIRE(symptom.scope != BFZ_NO_SYMPTOM && *symptom.signature && *symptom.key);
    REQUIRE(bfz_symptom_matches(&symptom, &symptom));
    bfz_symptom_matches(&symptom,
                        &(struct bfz_symptom){BFZ_OF_TARGET, BFZ_FINDING_HANG, .is_located = true, .function = "f"});
    bfz_buffer_release(&symptom.output);
    bfz_buffer_release(&whole.text);
}

/* The words are all of the command but its spaces, and hold nothing that a shell would act on. */
static void read_as_command(struct bfz_bytes text)
{
    struct bfz_arena arena = {0};
    const char *rest = (const char *)bfz_arena_copy(&arena, text).data;
    char **words = bfz_plain_words(&arena, rest);
    for (char **word = words; word && *word; word++) {
        rest += strspn(rest, " ");
        REQUIRE(**word && !strpbrk(*word, " \t\n'\"\\$`|&;<>()*?[]{}#~!") && strncmp(rest, *word, strlen(*word)) == 0);
        rest += strlen(*word);
    }
    REQUIRE(!words || (words[0] && !strchr(words[0], '=') && rest[strspn(rest, " ")] == 0));
    bfz_arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bfz_bytes text = bfz_bytes_slice(bfz_bytes_of(data, size), 1, SIZE_MAX);
    read_as_output(text, size ? *data : 0);
    read_as_command(text);
    return 0;
}
