#include "rules.h"

#include <stdio.h>

#include "record/shortfall.h"

/* What the record says. */
struct account {
    bool is_recorded[SIM_CASES];
    bool is_owed[SIM_CASES];
    enum bfz_outcome outcomes[SIM_CASES];
    unsigned cases, findings, confirmed;
    uint64_t listed; /* cases that are not run */
    bool is_reported[SIM_MOST_DEFECTS];
    bool is_confirmed[SIM_MOST_DEFECTS];
    bool is_green; /* the run would exit with 0 */
};

static bool note_case(struct bfz_dialogue *dialogue, void *data)
{
    struct account *account = data;
    account->is_recorded[dialogue->number - 1] = true;
    account->outcomes[dialogue->number - 1] = dialogue->outcome;
    account->cases++;
    return true;
}

static void note_shortfall(const struct bfz_shortfall *shortfall, void *data)
{
    struct account *account = data;
    if (!bfz_shortfall_was_sent(shortfall->reason))
        account->listed += shortfall->cases;
}

/* By its stack, or by a case among its reproducer or its suspects. */
static bool tells_of(const struct bfz_finding *finding, const struct sim_scenario *scenario, unsigned index)
{
    char function[sizeof "defect_4294967295"];
    snprintf(function, sizeof function, "defect_%u", index);
    if (bfz_bytes_find(bfz_buffer_bytes(&finding->signature), bfz_bytes_from_text(function)) != BFZ_NOT_FOUND)
        return true;
    for (size_t i = 0; i < bfz_finding_case_count(finding); i++) {
        if (sim_is_trigger(&scenario->defects[index], (unsigned)bfz_finding_dialogue(finding, i)->number - 1))
            return true;
    }
    return false;
}

static void read_findings(const struct sim_outcome *outcome, struct account *account)
{
    struct bfz_finding finding = {0};
    while (bfz_store_next_finding(outcome->store, &finding)) {
        account->findings++;
        if (finding.confirmed)
            account->confirmed++;
        for (unsigned i = 0; i < outcome->scenario.defect_count; i++) {
            if (!tells_of(&finding, &outcome->scenario, i))
                continue;
            account->is_reported[i] = true;
            if (finding.confirmed)
                account->is_confirmed[i] = true;
        }
    }
    bfz_finding_release(&finding);
}

static void read_account(const struct sim_outcome *outcome, struct account *account)
{
    struct bfz_buffer owed = {0};
    bfz_store_visit_cases(outcome->store, false, note_case, account);
    bfz_store_visit_shortfalls(outcome->store, note_shortfall, account);
    bfz_store_list_owed(outcome->store, &owed);
    BFZ_EACH (const struct bfz_owed_case, item, owed)
        account->is_owed[item->number - 1] = true;
    bfz_buffer_release(&owed);
    read_findings(outcome, account);
    account->is_green = account->findings == 0 && !bfz_store_has_untested(outcome->store) &&
                        outcome->state != BFZ_LOST && outcome->state != BFZ_FAILED;
}

static bool counts_as_run(const struct account *account, unsigned test_case)
{
    return account->is_recorded[test_case] && bfz_outcome_was_run(account->outcomes[test_case]) &&
           !account->is_owed[test_case];
}

static bool has_part_in_defect(const struct sim_scenario *scenario, unsigned test_case)
{
    for (unsigned i = 0; i < scenario->defect_count; i++) {
        const struct sim_defect *defect = &scenario->defects[i];
        if (sim_is_trigger(defect, test_case) || (defect->needs_arming && defect->arming_case == test_case))
            return true;
    }
    return false;
}

static bool check_cases(const struct sim_outcome *outcome, const struct account *account, struct bfz_error *broken)
{
    for (unsigned i = 0; i < SIM_CASES; i++) {
        if (outcome->times_recorded[i] != (account->is_recorded[i] ? 1 : 0))
            return bfz_fail(broken, "case %u is recorded %u times", i + 1, outcome->times_recorded[i]);
        if (counts_as_run(account, i) && !outcome->truth.was_read[i])
            return bfz_fail(broken, "case %u counts as run, and was never read", i + 1);
        if (account->is_recorded[i] && bfz_outcome_is_guilty(account->outcomes[i]) &&
            !has_part_in_defect(&outcome->scenario, i))
            return bfz_fail(broken, "case %u is innocent, and recorded as guilty", i + 1);
    }
    if (outcome->state == BFZ_EXHAUSTED && account->cases + account->listed < SIM_CASES)
        return bfz_fail(broken, "the run is exhausted, and some cases are neither recorded nor listed");
    return account->cases <= outcome->scenario.settings.limit || bfz_fail(broken, "the run passes its limit");
}

static bool check_healthy(const struct sim_outcome *outcome, const struct account *account, struct bfz_error *broken)
{
    /* A target that is out of service when the run is cut off cannot be told from one that has failed. */
    if (outcome->was_cut_off_while_shut)
        return account->confirmed == 0 || bfz_fail(broken, "a healthy target gets a confirmed finding");
    if (account->findings > 0)
        return bfz_fail(broken, "a healthy target gets a finding");
    return account->is_green || bfz_fail(broken, "a healthy target does not pass");
}

static bool is_certain(const struct sim_defect *defect)
{
    return defect->percent == 100 && defect->needed == 1 && !defect->needs_arming;
}

/* A defect that one case is sure to set off is reported, or else none of those cases counts as run. */
static bool check_defect(const struct sim_outcome *outcome, const struct account *account, unsigned index,
                         struct bfz_error *broken)
{
    const struct sim_defect *defect = &outcome->scenario.defects[index];
    bool is_complete = outcome->state == BFZ_EXHAUSTED;
    /* A run that is interrupted gives no verdict. */
    bool has_fired = outcome->truth.last_fired_us[index] >= outcome->started_us;
    if (account->is_reported[index])
        return true;
    if (account->is_green && is_complete && (has_fired || is_certain(defect)))
        return bfz_fail(broken, "the run passes with defect %u unseen", index);
    for (unsigned i = defect->first_case; i < defect->first_case + defect->case_count; i++) {
        if (is_certain(defect) && counts_as_run(account, i))
            return bfz_fail(broken, "case %u counts as run, and its defect %u is not reported", i + 1, index);
    }
    return true;
}

/* Where a restart is at hand, each certain defect is one confirmed finding. */
static bool check_triage(const struct sim_outcome *outcome, const struct account *account, struct bfz_error *broken)
{
    const struct sim_scenario *scenario = &outcome->scenario;
    bool is_in_our_hands = scenario->home == SIM_OWN && scenario->traffic == SIM_SMOOTH && !scenario->interrupt_us;
    if (!is_in_our_hands || outcome->state != BFZ_EXHAUSTED || scenario->settings.duration_ms != BFZ_UNLIMITED)
        return true;
    for (unsigned i = 0; i < scenario->defect_count; i++) {
        if (!is_certain(&scenario->defects[i]))
            return true;
    }
    for (unsigned i = 0; i < scenario->defect_count; i++) {
        if (!account->is_confirmed[i])
            return bfz_fail(broken, "defect %u is not confirmed", i);
    }
    return account->confirmed == scenario->defect_count ||
           bfz_fail(broken, "%u confirmed findings for %u defects", account->confirmed, scenario->defect_count);
}

static bool check_duration(const struct sim_outcome *outcome, struct bfz_error *broken)
{
    enum { TIMEOUTS = 2, SPARE_MS = 2000 };
    const struct bfz_settings *settings = &outcome->scenario.settings;
    if (settings->duration_ms == BFZ_UNLIMITED)
        return true;
    uint64_t most_ms = settings->duration_ms + TIMEOUTS * settings->timeout_ms + settings->late_ms + SPARE_MS;
    return (uint64_t)outcome->longest_run_us / 1000 <= most_ms || bfz_fail(broken, "the run passes its duration");
}

bool sim_check(const struct sim_outcome *outcome, struct bfz_error *broken)
{
    struct account account = {0};
    read_account(outcome, &account);
    if (outcome->state == BFZ_FAILED)
        return bfz_fail(broken, "the run fails: %s", outcome->error.text);
    if (!check_cases(outcome, &account, broken) || !check_duration(outcome, broken))
        return false;
    if (!outcome->truth.was_any_set_off && !check_healthy(outcome, &account, broken))
        return false;
    for (unsigned i = 0; i < outcome->scenario.defect_count; i++) {
        if (!check_defect(outcome, &account, i, broken))
            return false;
    }
    return check_triage(outcome, &account, broken);
}
