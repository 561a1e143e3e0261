/* What becomes of a case that is over, and how often a finding is tried before it counts as gone. */
#include "campaign/verdict.h"
#include "support.h"
#include "triage/retest.h"

static const struct bfz_exchange_result answered = {
    .reached = true, .delivered = true, .heard = true, .answered = true};
static const struct bfz_exchange_result silent = {
    .reached = true, .delivered = true, .unanswered = true, .timed_out = true};
static const struct bfz_exchange_result hung_up_on = {.reached = true, .delivered = true, .unanswered = true};
static const struct bfz_exchange_result blocked = {.reached = true, .heard = true, .answered = true};
static const struct bfz_observations usual = {
    .tries_left = 1, .is_request_answered = true, .is_probed = true, .has_connections = true, .answers_probe = true};

static void test_a_case_passes_once_the_target_is_known_to_live(void **unused)
{
    struct bfz_observations seen = usual;
    (void)unused;
    assert_int_equal(bfz_judge(&answered, &seen), BFZ_PASSED);
    assert_int_equal(bfz_judge(&hung_up_on, &seen), BFZ_SUSPECT);
    assert_true(bfz_needs_probe(&silent, &seen));
    seen.probe = BFZ_PROBE_PASSED;
    assert_int_equal(bfz_judge(&silent, &seen), BFZ_PASSED);
    seen.needs_examination = true;
    assert_int_equal(bfz_judge(&answered, &seen), BFZ_SUSPECT);
}

static void test_doubt_of_the_target_comes_before_all_else(void **unused)
{
    struct bfz_observations seen = usual;
    (void)unused;
    assert_int_equal(bfz_judge(&(struct bfz_exchange_result){.end = BFZ_EXCHANGE_REFUSED}, &seen), BFZ_ACCUSED);
    seen.has_symptom = true;
    assert_int_equal(bfz_judge(&answered, &seen), BFZ_GUILTY);
    seen.is_faulted = true;
    assert_int_equal(bfz_judge(&answered, &seen), BFZ_ACCUSED);
    seen = usual;
    seen.probe = BFZ_PROBE_FAILED;
    assert_int_equal(bfz_judge(&answered, &seen), BFZ_ACCUSED);
}

static void test_a_case_that_was_not_delivered_never_passes(void **unused)
{
    struct bfz_observations seen = usual;
    (void)unused;
    seen.outcome = BFZ_OUTCOME_BLOCKED;
    assert_int_equal(bfz_judge(&blocked, &seen), BFZ_RUN_AGAIN);
    seen.tries_left = 0;
    assert_int_equal(bfz_judge(&blocked, &seen), BFZ_NOT_RUN);
}

static void test_a_silence_is_repeated_if_a_shortcut_or_a_loss_may_explain_it(void **unused)
{
    struct bfz_observations seen = usual;
    struct bfz_exchange_result hurried = silent;
    (void)unused;
    hurried.was_hurried = true;
    assert_int_equal(bfz_follow_up(&silent, &seen), BFZ_NO_FOLLOW_UP);
    assert_int_equal(bfz_follow_up(&hurried, &seen), BFZ_SEND_AGAIN);
    seen.was_half_closed = true;
    assert_int_equal(bfz_follow_up(&silent, &seen), BFZ_SEND_AGAIN);
    assert_int_equal(bfz_follow_up(&answered, &seen), BFZ_NO_FOLLOW_UP);

    seen = usual;
    seen.has_connections = false;
    assert_int_equal(bfz_follow_up(&silent, &seen), BFZ_SEND_AGAIN);
    seen.repeats = 1;
    assert_int_equal(bfz_follow_up(&silent, &seen), BFZ_SEND_AGAIN_IF_CASES_GET_LOST);
    seen.repeats = 200;
    assert_int_equal(bfz_follow_up(&silent, &seen), BFZ_GIVE_UP);
    seen.silences = 5;
    assert_int_equal(bfz_follow_up(&silent, &seen), BFZ_NO_FOLLOW_UP);
}

static void test_a_hang_up_is_sure_only_alone_and_before_a_probe_that_passes(void **unused)
{
    struct bfz_observations seen = usual;
    (void)unused;
    seen.probe = BFZ_PROBE_PASSED;
    assert_false(bfz_is_sure_silence(&hung_up_on, &seen));
    seen.is_isolated = true;
    assert_true(bfz_is_sure_silence(&hung_up_on, &seen));
    seen.probe = BFZ_UNPROBED;
    assert_false(bfz_is_sure_silence(&hung_up_on, &seen));
}

/* After s of t trials, n misses have the chance C(t + 1, s + 1) / C(t + n + 1, s + 1). */
static void test_tries_follow_the_rule_of_succession(void **unused)
{
    (void)unused;
    assert_int_equal(bfz_tries_needed(&(struct bfz_finding){.times_shown = 2, .times_tried = 2}), 7);
    assert_int_equal(bfz_tries_needed(&(struct bfz_finding){.times_shown = 3, .times_tried = 10}), 21);
    assert_int_equal(bfz_tries_needed(&(struct bfz_finding){.confirmed = true}), 7);
    assert_int_equal(bfz_tries_needed(&(struct bfz_finding){0}), 13);
}

static void test_the_status_of_a_reply(void **unused)
{
    static const struct {
        const char *reply;
        enum bfz_reply_status status;
    } replies[] = {{"HTTP/1.1 200 OK\r\n", BFZ_STATUS_PLAIN},
                   {"HTTP/1.1 404 Not Found\r\n", BFZ_STATUS_ERROR},
                   {"HTTP/1.0 502 Bad Gateway\r\n", BFZ_STATUS_FAILURE},
                   {"SIP/2.0 503 Service Unavailable\r\n", BFZ_STATUS_BUSY},
                   {"331 Password, please\r\n", BFZ_STATUS_PLAIN},
                   {"550 No such file\r\n", BFZ_STATUS_ERROR},
                   {"421 Too many users\r\n", BFZ_STATUS_BUSY},
                   {"-ERR unknown\r\n", BFZ_STATUS_ERROR},
                   {"5500 bytes", BFZ_STATUS_PLAIN},
                   {"", BFZ_STATUS_PLAIN}};
    (void)unused;
    for (size_t i = 0; i < BFZ_COUNT_OF(replies); i++)
        assert_int_equal(bfz_reply_status(bfz_bytes_from_text(replies[i].reply)), replies[i].status);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_case_passes_once_the_target_is_known_to_live),
        cmocka_unit_test(test_doubt_of_the_target_comes_before_all_else),
        cmocka_unit_test(test_a_case_that_was_not_delivered_never_passes),
        cmocka_unit_test(test_a_silence_is_repeated_if_a_shortcut_or_a_loss_may_explain_it),
        cmocka_unit_test(test_a_hang_up_is_sure_only_alone_and_before_a_probe_that_passes),
        cmocka_unit_test(test_tries_follow_the_rule_of_succession),
        cmocka_unit_test(test_the_status_of_a_reply)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
