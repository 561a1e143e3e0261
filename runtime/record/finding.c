#include "record/finding.h"

const char *const bfz_finding_kind_names[] = {"crash", "hang", "forbidden", "monitor", "broken", NULL};
const char *const bfz_means_names[] = {"unknown", "probe", "process", "monitor", "rule", "hook", NULL};

enum bfz_outcome bfz_finding_outcome(enum bfz_finding_kind kind)
{
    static const enum bfz_outcome outcomes[BFZ_FINDING_KIND_COUNT] = {[BFZ_FINDING_CRASH] = BFZ_OUTCOME_CRASH,
                                                                      [BFZ_FINDING_HANG] = BFZ_OUTCOME_HANG,
                                                                      [BFZ_FINDING_FORBIDDEN] = BFZ_OUTCOME_FORBIDDEN,
                                                                      [BFZ_FINDING_MONITOR] = BFZ_OUTCOME_MONITOR,
                                                                      [BFZ_FINDING_BROKEN] = BFZ_OUTCOME_BROKEN};
    return outcomes[kind];
}

size_t bfz_reproducer_case_count(const struct bfz_buffer *reproducer)
{
    size_t count = BFZ_LENGTH(struct bfz_dialogue, *reproducer);
    bool ends_in_probe = count > 0 && BFZ_AT(struct bfz_dialogue, *reproducer, count - 1)->is_probe;
    return ends_in_probe ? count - 1 : count;
}

size_t bfz_finding_case_count(const struct bfz_finding *finding)
{
    return bfz_reproducer_case_count(&finding->reproducer);
}

struct bfz_variant *bfz_finding_add_variant(struct bfz_finding *finding)
{
    struct bfz_variant *added = (struct bfz_variant *)bfz_buffer_extend(&finding->variants, sizeof *added);
    if (added)
        *added = (struct bfz_variant){0};
    return added;
}

static bool has_failed(const struct bfz_buffer *dialogues)
{
    BFZ_EACH (struct bfz_dialogue, dialogue, *dialogues) {
        if (bfz_dialogue_failed(dialogue))
            return true;
    }
    return dialogues->failed;
}

bool bfz_finding_failed(const struct bfz_finding *finding)
{
    BFZ_EACH (struct bfz_variant, variant, finding->variants) {
        if (variant->key.failed || variant->signature.failed || variant->case_id.failed || variant->output.failed ||
            has_failed(&variant->reproducer))
            return true;
    }
    return finding->key.failed || finding->signature.failed || finding->case_id.failed || finding->note.failed ||
           finding->output.failed || finding->suspects.failed || finding->variants.failed ||
           has_failed(&finding->reproducer);
}

void bfz_finding_release(struct bfz_finding *finding)
{
    struct bfz_buffer *texts[] = {&finding->key,  &finding->signature, &finding->case_id,
                                  &finding->note, &finding->output,    &finding->suspects};
    for (size_t i = 0; i < BFZ_COUNT_OF(texts); i++)
        bfz_buffer_release(texts[i]);
    bfz_dialogues_release(&finding->reproducer);
    BFZ_EACH (struct bfz_variant, variant, finding->variants) {
        bfz_buffer_release(&variant->key);
        bfz_buffer_release(&variant->signature);
        bfz_buffer_release(&variant->case_id);
        bfz_buffer_release(&variant->output);
        bfz_dialogues_release(&variant->reproducer);
    }
    bfz_buffer_release(&finding->variants);
    *finding = (struct bfz_finding){0};
}
