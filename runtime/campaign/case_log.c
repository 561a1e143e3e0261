#include "campaign/case_log.h"

#include <stdio.h>

#include "platform/clock.h"

static bool is_kept(const struct bfz_case_log *log, const struct bfz_case *test_case)
{
    return test_case->edit_count > 0 || log->keeps_valid_cases;
}

void bfz_case_log_add(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                      enum bfz_standing standing)
{
    if (standing == BFZ_RECORDED || !is_kept(log, test_case))
        return;
    bfz_recorder_add(log->recorder, test_case, dialogue, standing == BFZ_OUTDATED);
    if (standing == BFZ_UNRECORDED)
        log->cases++;
}

static void add_anyway(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                       enum bfz_standing standing)
{
    dialogue->number = test_case->number;
    dialogue->id.length = 0;
    if (dialogue->time_ms == 0)
        dialogue->time_ms = bfz_wall_ms();
    bfz_case_log_add(log, test_case, dialogue, standing == BFZ_RECORDED ? BFZ_OUTDATED : standing);
}

void bfz_case_log_add_guilty(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                             enum bfz_standing standing, struct bfz_finding *finding)
{
    dialogue->outcome = bfz_finding_outcome(finding->kind);
    bfz_dialogue_note(dialogue, "%s: %s", bfz_finding_kind_names[finding->kind], bfz_buffer_text(&finding->signature));
    add_anyway(log, test_case, dialogue, standing);
}

void bfz_case_log_add_not_run(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                              enum bfz_standing standing, enum bfz_shortfall_reason reason)
{
    if (!is_kept(log, test_case))
        return;
    if (reason != BFZ_SHORT_HOOK_FAILED) {
        dialogue->outcome = BFZ_OUTCOME_BLOCKED;
        bfz_dialogue_note(dialogue, "this case is not run: %s",
                          reason == BFZ_SHORT_PATH_DOWN ? "its path does not work" : "the target never took it");
    }
    add_anyway(log, test_case, dialogue, standing);
    bfz_shortfalls_owe(&log->shortfalls, test_case, reason);
}

enum bfz_standing bfz_case_log_standing(struct bfz_case_log *log, const struct bfz_case *test_case)
{
    char number[sizeof "18446744073709551615"];
    struct bfz_dialogue recorded = {0};
    snprintf(number, sizeof number, "%llu", (unsigned long long)test_case->number);
    bool is_recorded = bfz_store_find_case(bfz_recorder_pause(log->recorder), number, &recorded);
    bfz_dialogue_release(&recorded);
    return is_recorded ? BFZ_RECORDED : BFZ_UNRECORDED;
}
