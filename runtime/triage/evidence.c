#include "triage/evidence.h"

#include "triage/findings.h"
#include "triage/minimise.h"

void bfz_evidence_add_probe(struct bfz_finding *finding, const struct bfz_harness *harness)
{
    struct bfz_dialogue *probe = bfz_dialogues_add(&finding->reproducer);
    if (probe)
        bfz_dialogue_copy(probe, &harness->probe_dialogue);
}

void bfz_evidence_take(struct bfz_finding *finding, const struct bfz_experiment *experiment)
{
    const struct bfz_trial_result *result = &experiment->result;
    size_t count = bfz_finding_dialogue_count(finding);
    int64_t late_us = count > 1 ? result->span_us : result->late_us;
    finding->confirmed = true;
    finding->delayed = result->is_delayed || count > 1;
    finding->late_ms = result->is_delayed ? (uint32_t)(late_us / 1000) : 0;
    finding->suspects.length = finding->note.length = 0;
    if (count > 1)
        bfz_finding_note(finding, "it takes these %zu cases in a row", count);
    if (finding->late_ms > BFZ_PROMPT_MS)
        bfz_finding_note(finding, "it shows %u ms after the case", finding->late_ms);
    if (experiment->wanted->scope == BFZ_OF_TARGET) {
        finding->output.length = 0;
        bfz_buffer_add(&finding->output, bfz_buffer_bytes(&result->symptom.output));
        bfz_evidence_add_probe(finding, experiment->harness);
    }
}

bool bfz_evidence_refine(struct bfz_finding *finding, struct bfz_experiment *experiment)
{
    if (!bfz_minimise(experiment) || !bfz_experiment_confirm(experiment, &finding->reproducer))
        return false;
    bfz_evidence_take(finding, experiment);
    return true;
}
