#include "record/finding.h"

const char *const bfz_finding_kind_names[] = {"crash", "hang", "forbidden", "monitor", NULL};

enum bfz_outcome bfz_finding_outcome(enum bfz_finding_kind kind)
{
    static const enum bfz_outcome outcomes[BFZ_FINDING_KIND_COUNT] = {[BFZ_FINDING_CRASH] = BFZ_OUTCOME_CRASH,
                                                                      [BFZ_FINDING_HANG] = BFZ_OUTCOME_HANG,
                                                                      [BFZ_FINDING_FORBIDDEN] = BFZ_OUTCOME_FORBIDDEN,
                                                                      [BFZ_FINDING_MONITOR] = BFZ_OUTCOME_MONITOR};
    return outcomes[kind];
}

size_t bfz_finding_case_count(const struct bfz_finding *finding)
{
    size_t count = bfz_finding_dialogue_count(finding);
    bool ends_in_probe = count > 0 && bfz_finding_dialogue(finding, count - 1)->is_probe;
    return ends_in_probe ? count - 1 : count;
}

bool bfz_finding_failed(const struct bfz_finding *finding)
{
    bool failed = finding->key.failed || finding->signature.failed || finding->case_id.failed || finding->note.failed ||
                  finding->output.failed || finding->suspects.failed || finding->reproducer.failed;
    BFZ_EACH (struct bfz_dialogue, dialogue, finding->reproducer)
        failed |= bfz_dialogue_failed(dialogue);
    return failed;
}

void bfz_finding_release(struct bfz_finding *finding)
{
    struct bfz_buffer *texts[] = {&finding->key,  &finding->signature, &finding->case_id,
                                  &finding->note, &finding->output,    &finding->suspects};
    for (size_t i = 0; i < BFZ_COUNT_OF(texts); i++)
        bfz_buffer_release(texts[i]);
    bfz_dialogues_release(&finding->reproducer);
    *finding = (struct bfz_finding){0};
}
