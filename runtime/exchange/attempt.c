#include "exchange/attempt.h"

#include "core/cases/id.h"

static void keep_dialogue(struct bfz_rig *rig, const struct bfz_task *task, struct bfz_buffer *dialogues)
{
    struct bfz_dialogue *kept = bfz_dialogues_add(dialogues);
    if (!kept) {
        bfz_fail_memory(&rig->error);
        return;
    }
    bfz_dialogue_copy(kept, &rig->exchange->dialogue);
    if (task->test_case)
        bfz_id_write(rig->protocol, task->test_case, &kept->id);
}

bool bfz_attempt_run(struct bfz_rig *rig, struct bfz_attempt *attempt)
{
    bool watches_target = attempt->looking & BFZ_LOOK_AT_TARGET;
    int64_t started_us = bfz_now_us();
    int64_t ended_us = started_us;
    int64_t examined_us = started_us;
    bool is_sighted = false;
    bfz_sighting_clear(&attempt->sighting);
    attempt->sent = 0;
    rig->is_hurried = !attempt->thorough;
    attempt->delayed = false;
    for (size_t i = 0; i < attempt->count && !is_sighted && !bfz_rig_must_stop(rig) && !bfz_rig_has_fault(rig); i++) {
        struct bfz_task task = {0};
        struct bfz_case room;
        attempt->task_at(attempt->context, i, &task, &room);
        struct bfz_exchange *exchange = bfz_exchange_run(rig, &task);
        if (exchange->facts.reached) {
            attempt->sent = i + 1;
            attempt->delayed = exchange->dialogue.outcome == BFZ_OUTCOME_OK;
            if (attempt->dialogues)
                keep_dialogue(rig, &task, attempt->dialogues);
        }
        examined_us = ended_us = bfz_now_us();
        bool gives_cause = attempt->stepwise || exchange->facts.timed_out || exchange->facts.refused;
        is_sighted =
            (attempt->looking & BFZ_LOOK_AT_REPLIES &&
             bfz_sighting_of_exchange(&attempt->sighting, rig->protocol, &exchange->facts, &exchange->dialogue)) ||
            (watches_target && gives_cause && i + 1 < attempt->count &&
             bfz_target_examine(rig, attempt->thorough, &attempt->sighting));
    }
    if (!is_sighted && watches_target)
        is_sighted = bfz_target_examine(rig, attempt->thorough, &attempt->sighting);
    if (!is_sighted && watches_target && attempt->linger_ms && !rig->is_per_case) {
        bfz_rig_wait(rig, bfz_target_alarm(rig), ended_us + (int64_t)attempt->linger_ms * 1000);
        examined_us = bfz_now_us();
        attempt->delayed = true;
        is_sighted = bfz_target_examine(rig, attempt->thorough, &attempt->sighting);
    }
    rig->is_hurried = false;
    attempt->delayed &= !attempt->sighting.is_in_reply && !rig->is_per_case;
    attempt->late_us = examined_us - ended_us;
    attempt->span_us = examined_us - started_us;
    return is_sighted;
}
