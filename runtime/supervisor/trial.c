#include "supervisor/trial.h"

#include "core/cases/id.h"
#include "oracle/oracles.h"
#include "supervisor/recovery.h"

static void keep_dialogue(struct bfz_harness *harness, const struct bfz_exchange *exchange,
                          struct bfz_buffer *dialogues)
{
    struct bfz_dialogue *kept = bfz_dialogues_add(dialogues);
    if (!kept) {
        bfz_fail_memory(&harness->error);
        return;
    }
    bfz_dialogue_copy(kept, &exchange->dialogue);
    if (exchange->task.test_case)
        bfz_id_write(harness->plan.protocol, exchange->task.test_case, &kept->id);
}

static const struct bfz_exchange *send_case(struct bfz_harness *harness, const struct bfz_trial *trial, size_t index,
                                            struct bfz_trial_result *result)
{
    struct bfz_task task = {0};
    struct bfz_case room;
    trial->task_at(trial->context, index, &task, &room);
    const struct bfz_exchange *exchange = bfz_harness_run(harness, &task, trial->depth);
    if (!exchange->result.reached)
        return exchange;
    result->sent = index + 1;
    result->is_delayed = exchange->dialogue.outcome == BFZ_OUTCOME_OK;
    if (trial->dialogues)
        keep_dialogue(harness, exchange, trial->dialogues);
    return exchange;
}

bool bfz_trial_run(struct bfz_harness *harness, const struct bfz_trial *trial, struct bfz_trial_result *result)
{
    struct bfz_symptom *symptom = &result->symptom;
    int64_t started_us = bfz_now_us();
    int64_t ended_us = started_us;
    bool is_seen = false;
    bfz_symptom_clear(symptom);
    result->sent = 0;
    result->is_delayed = false;
    result->late_us = 0;
    for (size_t i = 0; i < trial->count && !is_seen && bfz_harness_can_send(harness); i++) {
        const struct bfz_exchange *exchange = send_case(harness, trial, i, result);
        bool gives_cause = exchange->result.timed_out || exchange->result.end == BFZ_EXCHANGE_REFUSED;
        bool is_last = i + 1 == trial->count;
        ended_us = bfz_now_us();
        if (trial->watches_replies)
            is_seen = bfz_oracles_after_case(&exchange->result, &exchange->dialogue, symptom);
        if (!is_seen && trial->watches_target && !is_last && (trial->is_stepwise || gives_cause))
            is_seen = bfz_examine(harness, trial->depth, symptom);
    }
    if (!is_seen && trial->watches_target)
        is_seen = bfz_examine(harness, trial->depth, symptom);
    if (!is_seen && trial->watches_target && trial->linger_ms && !bfz_target_is_per_case(&harness->target)) {
        bfz_harness_watch(harness, ended_us + (int64_t)trial->linger_ms * 1000);
        result->late_us = bfz_now_us() - ended_us;
        result->is_delayed = true;
        is_seen = bfz_examine(harness, trial->depth, symptom);
    }
    if (symptom->scope == BFZ_IN_REPLY || bfz_target_is_per_case(&harness->target))
        result->is_delayed = false;
    result->span_us = ended_us - started_us + result->late_us;
    return is_seen;
}
