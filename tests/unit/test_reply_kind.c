/* Kinds of reply. The binary messages are laid out as their specifications say. */
#include "record/reply_kind.h"
#include "support.h"

/* Text, or hex after an "x ". */
static void add(struct bfz_dialogue *dialogue, enum bfz_direction direction, const char *text)
{
    struct bfz_buffer bytes = {0};
    if (strncmp(text, "x ", 2) == 0)
        assert_true(bfz_buffer_add_unhexed(&bytes, bfz_bytes_from_text(text + 2)));
    else
        bfz_buffer_add_text(&bytes, text);
    bfz_dialogue_add(dialogue, (struct bfz_message){.direction = direction}, bfz_buffer_bytes(&bytes));
    bfz_buffer_release(&bytes);
}

static struct bfz_reply_habits after_valid(const char *request, const char *reply)
{
    struct bfz_dialogue valid = {0};
    struct bfz_reply_habits habits;
    add(&valid, BFZ_SENT, request);
    add(&valid, BFZ_RECEIVED, reply);
    bfz_reply_habits_start(&habits, &valid);
    bfz_dialogue_release(&valid);
    return habits;
}

static const char *kind_of(struct bfz_reply_habits *habits, const char *request, const char *reply)
{
    static char kind[BFZ_KIND_SIZE];
    struct bfz_dialogue dialogue = {0};
    struct bfz_reply_sample sample;
    add(&dialogue, BFZ_SENT, request);
    add(&dialogue, BFZ_RECEIVED, reply);
    bfz_reply_sample(&dialogue, &sample);
    bfz_reply_kind(habits, &sample, BFZ_OUTCOME_OK, kind);
    bfz_dialogue_release(&dialogue);
    return kind;
}

static void test_text(void **state)
{
    static const char *const rows[][2] = {
        {"HTTP/1.1 404 Not Found\r\nDate: Sat", "HTTP 404"},
        {"SIP/2.0 200 OK\r\n", "SIP 200"},
        {"250-host greets you\r\n", "250"},
        {"200 OK\r\n", "200"},
        {"a017 NO denied\r\n", "NO"},
        {"-ERR unknown command 'GET'\r\n", "-ERR unknown command"},
        {"ERR no thing here\n", "ERR no"},
        {"+OK 17 messages\r\n", "+OK"},
        {":1234\r\n", ":#"},
        {"COOKIE 9f3a77\n", "COOKIE"},
        {"Sat Jan  2 15:51:12\n", "#"},
        {"{\"id\":7,\"error\":{}}", "{\"id error"},
        {"\r\n", "(blank)"},
        {"GET thing\n", "(echo)"},
        {"", "(no reply)"},
        {"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"},
    };
    (void)state;
    for (size_t i = 0; i < BFZ_COUNT_OF(rows); i++)
        assert_string_equal(kind_of(&(struct bfz_reply_habits){0}, "GET thing\n", rows[i][0]), rows[i][1]);
}

static void test_known_binary_protocols(void **state)
{
    /* The valid request and reply, and its kind; then another reply, and its kind. */
    static const char *const rows[][5] = {
        {"x 1234 0100 0001 0000 0000 0000 016100 0001 0001", "x 1234 8180 0001 0001 0000 0000", "DNS NOERROR",
         "x 4142 8105 0000 0000 0000 0000", "DNS REFUSED"},
        {"x 0013 1234 0100 0001 0000 0000 0000 016100 0001 0001", "x 000c 1234 8183 0001 0000 0000 0000",
         "DNS NXDOMAIN", "x 000c ffff 8101 0000 0000 0000 0000", "DNS FORMERR"},
        {"x 0001 0000 0006 11 03 006b 0001", "x 0001 0000 0005 11 03 02 022b", "Modbus function 3",
         "x 7777 0000 0003 ff 83 02", "Modbus exception 2"},
        {"x 100c 0004 4d515454 04 02 003c 0000", "x 2002 0000", "MQTT CONNACK", "x 2002 0005", "MQTT CONNACK 5"},
        {"x 100c 0004 4d515454 04 02 003c 0000", "x 2002 0100", "MQTT CONNACK", "x 4002 abcd", "MQTT PUBACK"},
        {"x 100c 0004 4d515454 04 02 003c 0000", "x 2002 0000", "MQTT CONNACK", "x 9003 abcd 80", "MQTT SUBACK 128"},
        {"x 4101 7d34 20", "x 6145 7d34 20 ff 32", "CoAP 2.05", "x 5284 9999 0102", "CoAP 4.04"},
        {"x 16 fefd 0000 000000000001 0001 01", "x 16 fefd 0000 000000000001 0001 02", "DTLS ServerHello",
         "x 16 feff 0000 0000000000a7 0001 03", "DTLS HelloVerifyRequest"},
        {"x 16 0301 0001 01", "x 16 0303 0001 02", "TLS ServerHello", "x 15 0303 0002 02 28", "TLS alert 40"},
    };
    (void)state;
    for (size_t i = 0; i < BFZ_COUNT_OF(rows); i++) {
        struct bfz_reply_habits habits = after_valid(rows[i][0], rows[i][1]);
        assert_string_equal(kind_of(&habits, rows[i][0], rows[i][1]), rows[i][2]);
        assert_string_equal(kind_of(&habits, rows[i][0], rows[i][3]), rows[i][4]);
        /* However short or odd a reply is, it has a kind. */
        for (size_t length = 2; length < strlen(rows[i][3]); length++) {
            char start[64];
            snprintf(start, sizeof start, "%.*s", (int)length, rows[i][3]);
            struct bfz_buffer bytes = {0};
            if (bfz_buffer_add_unhexed(&bytes, bfz_bytes_from_text(start + 2)))
                assert_string_not_equal(kind_of(&habits, rows[i][0], start), "");
            bfz_buffer_release(&bytes);
        }
    }
}

static void test_an_echoed_id_is_no_part_of_a_kind(void **state)
{
    struct bfz_reply_habits habits = after_valid("x aa 01 02 1234", "x bb 1234 00");
    (void)state;
    assert_string_equal(kind_of(&habits, "x aa 01 02 ffee", "x bb ffee 00"), "bytes bb 12 34 00");
    assert_string_equal(kind_of(&habits, "x aa 01 02 0007", "x bb 0007 09"), "bytes bb 12 34 09");
}

static void test_a_counter_is_no_part_of_a_kind_but_a_status_is(void **state)
{
    struct bfz_reply_habits habits = {0};
    (void)state;
    for (unsigned count = 0; count < 600; count++) {
        char reply[32];
        snprintf(reply, sizeof reply, "x bb %04x %02x", count, count % 3);
        kind_of(&habits, "x aa", reply);
    }
    assert_string_equal(kind_of(&habits, "x aa", "x bb 7777 02"), "bytes bb .. .. 02");
}

static void test_the_reply_is_that_to_the_mutated_message(void **state)
{
    struct bfz_dialogue dialogue = {0};
    struct bfz_reply_sample sample;
    (void)state;
    bfz_dialogue_add(&dialogue, (struct bfz_message){BFZ_SENT, .is_mutated = true}, bfz_bytes_from_text("odd"));
    bfz_dialogue_add(&dialogue, (struct bfz_message){BFZ_RECEIVED, .connection = 1}, bfz_bytes_from_text("other"));
    bfz_dialogue_note(&dialogue, "a note");
    add(&dialogue, BFZ_RECEIVED, "no");
    add(&dialogue, BFZ_SENT, "quit");
    add(&dialogue, BFZ_RECEIVED, "bye");
    bfz_reply_sample(&dialogue, &sample);
    assert_int_equal(sample.reply_length, 2);
    assert_memory_equal(sample.reply, "no", 2);
    bfz_dialogue_release(&dialogue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_text),
        cmocka_unit_test(test_known_binary_protocols),
        cmocka_unit_test(test_an_echoed_id_is_no_part_of_a_kind),
        cmocka_unit_test(test_a_counter_is_no_part_of_a_kind_but_a_status_is),
        cmocka_unit_test(test_the_reply_is_that_to_the_mutated_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
