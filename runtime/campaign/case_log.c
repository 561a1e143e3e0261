#include "campaign/case_log.h"

void bfz_case_log_add(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                      bool is_recorded)
{
    if (test_case->edit_count == 0 && !log->keeps_valid_cases)
        return;
    if (!is_recorded || bfz_outcome_is_guilty(dialogue->outcome))
        bfz_recorder_add(log->recorder, test_case, dialogue, is_recorded);
    if (!is_recorded)
        log->cases++;
}

void bfz_case_log_add_guilty(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                             bool is_recorded, struct bfz_finding *finding)
{
    dialogue->outcome = bfz_finding_outcome(finding->kind);
    bfz_dialogue_note(dialogue, "%s: %s", bfz_finding_kind_names[finding->kind], bfz_buffer_text(&finding->signature));
    bfz_case_log_add(log, test_case, dialogue, is_recorded);
}
