#include "rules.h"

#include <stdio.h>

/* What the record says. */
struct account {
    bool is_recorded[SIM_CASES];
    enum bfz_outcome outcomes[SIM_CASES];
    unsigned cases, findings;
    bool is_reported[SIM_MOST_DEFECTS];
};

static bool note_case(struct bfz_dialogue *dialogue, void *data)
{
    struct account *account = data;
    account->is_recorded[dialogue->number - 1] = true;
    account->outcomes[dialogue->number - 1] = dialogue->outcome;
    account->cases++;
    return true;
}

static void read_account(const struct sim_outcome *outcome, struct account *account)
{
    struct bfz_finding finding = {0};
    bfz_store_visit_cases(outcome->store, false, note_case, account);
    while (bfz_store_next_finding(outcome->store, &finding)) {
        account->findings++;
        for (unsigned i = 0; i < outcome->scenario.defect_count; i++) {
            if (finding.confirmed && sim_is_trigger(&outcome->scenario.defects[i], (unsigned)finding.number - 1))
                account->is_reported[i] = true;
        }
    }
    bfz_finding_release(&finding);
}

/* Traffic is smooth, a restart is at hand, and each defect goes off at once and every time. */
static bool is_plain(const struct sim_scenario *scenario)
{
    for (const struct sim_defect *defect = scenario->defects; defect < scenario->defects + scenario->defect_count;
         defect++) {
        if (defect->delay_us || defect->percent < 100 || defect->needed > 1 || defect->needs_arming ||
            defect->effect == SIM_BREAKAGE)
            return false;
    }
    return scenario->traffic == SIM_SMOOTH && scenario->home == SIM_OWN && !scenario->interrupt_us;
}

static bool check_cases(const struct sim_outcome *outcome, const struct account *account, struct bfz_error *broken)
{
    for (unsigned i = 0; i < SIM_CASES; i++) {
        if (outcome->times_recorded[i] != (account->is_recorded[i] ? 1 : 0))
            return bfz_fail(broken, "case %u is recorded %u times", i + 1, outcome->times_recorded[i]);
        if (outcome->state == BFZ_EXHAUSTED && !account->is_recorded[i])
            return bfz_fail(broken, "the run is exhausted without case %u", i + 1);
    }
    return account->cases <= outcome->scenario.settings.limit || bfz_fail(broken, "the run passes its limit");
}

bool sim_check(const struct sim_outcome *outcome, struct bfz_error *broken)
{
    const struct sim_scenario *scenario = &outcome->scenario;
    struct account account = {0};
    read_account(outcome, &account);
    if (!check_cases(outcome, &account, broken))
        return false;
    if (!is_plain(scenario) || outcome->state != BFZ_EXHAUSTED)
        return true;
    if (account.findings != scenario->defect_count)
        return bfz_fail(broken, "%u findings for %u defects", account.findings, scenario->defect_count);
    for (unsigned i = 0; i < scenario->defect_count; i++) {
        if (!account.is_reported[i])
            return bfz_fail(broken, "defect %u is not reported", i);
    }
    return true;
}
