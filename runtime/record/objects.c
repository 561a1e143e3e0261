#include "record/objects.h"

#include "record/sql.h"

#define TEXT(buffer) bfz_json_text(bfz_buffer_bytes(&(buffer)))

static json_t *message_of(const struct bfz_dialogue *dialogue, const struct bfz_message *message)
{
    struct bfz_bytes bytes = bfz_message_bytes(dialogue, message);
    if (message->direction == BFZ_NOTE)
        return json_pack("{s:s, s:o}", "direction", "note", "text", bfz_json_text(bytes));
    return json_pack("{s:s, s:o, s:o*, s:o*, s:s*}", "direction", bfz_direction_names[message->direction], "hex",
                     bfz_json_hex(bytes), "mutated", message->is_mutated ? json_true() : NULL, "split_at",
                     message->delivery.split_at ? json_integer((json_int_t)message->delivery.split_at) : NULL, "ending",
                     message->delivery.ending ? bfz_ending_names[message->delivery.ending] : NULL);
}

json_t *bfz_json_dialogue(const struct bfz_dialogue *dialogue)
{
    json_t *messages = json_array();
    for (size_t i = 0; i < bfz_dialogue_count(dialogue); i++)
        messages = bfz_json_push(messages, message_of(dialogue, bfz_dialogue_message(dialogue, i)));
    return json_pack("{s:I, s:o, s:s, s:I, s:o*, s:o*, s:o*, s:o}", "index", (json_int_t)dialogue->number, "case_id",
                     TEXT(dialogue->id), "outcome", bfz_outcome_names[dialogue->outcome], "time_ms",
                     (json_int_t)dialogue->time_ms, "used_peer", dialogue->used_peer ? json_true() : NULL,
                     "half_closed", dialogue->half_closed ? json_true() : NULL, "is_probe",
                     dialogue->is_probe ? json_true() : NULL, "messages", messages);
}

json_t *bfz_json_finding(const struct bfz_finding *finding)
{
    json_t *sent = json_array();
    json_t *reproducer = json_array();
    json_t *suspects = json_array();
    for (size_t i = 0; i < bfz_finding_dialogue_count(finding); i++) {
        const struct bfz_dialogue *dialogue = bfz_finding_dialogue(finding, i);
        reproducer = bfz_json_push(reproducer, bfz_json_dialogue(dialogue));
        for (size_t j = 0; j < bfz_dialogue_count(dialogue) && !dialogue->is_probe; j++) {
            if (bfz_dialogue_message(dialogue, j)->direction == BFZ_SENT)
                sent =
                    bfz_json_push(sent, bfz_json_hex(bfz_message_bytes(dialogue, bfz_dialogue_message(dialogue, j))));
        }
    }
    for (struct bfz_bytes rest = bfz_buffer_bytes(&finding->suspects), line; bfz_take_line(&rest, &line);)
        suspects = bfz_json_push(suspects, bfz_json_text(line));
    return json_pack("{s:s, s:o, s:o, s:I, s:I, s:b, s:o, s:I, s:o, s:o, s:b, s:I, s:o, s:o, s:o}", "kind",
                     bfz_finding_kind_names[finding->kind], "signature", TEXT(finding->signature), "case_id",
                     TEXT(finding->case_id), "index", (json_int_t)finding->number, "count",
                     (json_int_t)finding->times_seen, "confirmed", finding->confirmed, "sent_hex", sent, "finding",
                     (json_int_t)finding->id, "note", TEXT(finding->note), "suspects", suspects, "delayed",
                     finding->delayed, "late_ms", (json_int_t)finding->late_ms, "key", TEXT(finding->key), "output",
                     TEXT(finding->output), "reproducer", reproducer);
}

json_t *bfz_json_facts(struct bfz_store *store)
{
    json_t *facts = json_object();
    sqlite3_stmt *row = bfz_sql(store, "SELECT key, value FROM run", "");
    while (bfz_sql_row(store, row)) {
        bool is_number = sqlite3_column_type(row, 1) == SQLITE_INTEGER;
        json_t *key = bfz_json_text(bfz_sql_bytes(row, 0));
        json_object_set_new(facts, json_string_value(key),
                            is_number ? json_integer(sqlite3_column_int64(row, 1))
                                      : bfz_json_text(bfz_sql_bytes(row, 1)));
        json_decref(key);
    }
    return facts;
}

void bfz_json_write_typed(struct bfz_buffer *out, const char *type, json_t *object)
{
    json_t *line = json_pack("{s:s}", "type", type);
    out->failed |= json_object_update_new(line, object) != 0;
    bfz_json_write_line(out, line);
}

/* json_unpack is not used, because it takes memory and cannot say that there was none. */
static struct bfz_bytes bytes_of(const json_t *string)
{
    return bfz_bytes_of(json_string_value(string), json_string_length(string));
}

static int place_of(const char *const *names, json_t *object, const char *key)
{
    return bfz_name_place(names, json_string_value(json_object_get(object, key)));
}

static bool message_from_json(json_t *object, struct bfz_dialogue *out)
{
    int direction = place_of(bfz_direction_names, object, "direction");
    int ending = json_object_get(object, "ending") ? place_of(bfz_ending_names, object, "ending") : BFZ_END_READ;
    json_t *contents = json_object_get(object, direction == BFZ_NOTE ? "text" : "hex");
    struct bfz_buffer bytes = {0};
    bool valid = direction >= 0 && ending >= 0 && json_is_string(contents) &&
                 (direction == BFZ_NOTE || bfz_buffer_add_unhexed(&bytes, bytes_of(contents)));
    if (valid)
        bfz_dialogue_add(
            out,
            (struct bfz_message){
                .direction = (enum bfz_direction)direction,
                .is_mutated = json_is_true(json_object_get(object, "mutated")),
                .delivery = {(size_t)json_integer_value(json_object_get(object, "split_at")), (enum bfz_ending)ending}},
            direction == BFZ_NOTE ? bytes_of(contents) : bfz_buffer_bytes(&bytes));
    out->bytes.failed |= bytes.failed;
    bfz_buffer_release(&bytes);
    return valid;
}

bool bfz_dialogue_from_json(json_t *object, struct bfz_dialogue *out)
{
    json_t *number = json_object_get(object, "index");
    json_t *id = json_object_get(object, "case_id");
    json_t *time_ms = json_object_get(object, "time_ms");
    json_t *messages = json_object_get(object, "messages");
    int outcome = place_of(bfz_outcome_names, object, "outcome");
    bool valid = json_is_integer(number) && json_is_string(id) && json_is_integer(time_ms) && json_is_array(messages) &&
                 outcome >= 0;
    out->number = (uint64_t)json_integer_value(number);
    out->outcome = (enum bfz_outcome)BFZ_MAX(outcome, 0);
    out->time_ms = json_integer_value(time_ms);
    out->used_peer = json_is_true(json_object_get(object, "used_peer"));
    out->half_closed = json_is_true(json_object_get(object, "half_closed"));
    out->is_probe = json_is_true(json_object_get(object, "is_probe"));
    bfz_buffer_add(&out->id, bytes_of(id));
    for (size_t i = 0; valid && i < json_array_size(messages); i++)
        valid = message_from_json(json_array_get(messages, i), out);
    return valid;
}

bool bfz_finding_from_json(json_t *object, struct bfz_finding *out)
{
    static const char *const keys[] = {"signature", "case_id", "note", "key", "output"};
    struct bfz_buffer *texts[] = {&out->signature, &out->case_id, &out->note, &out->key, &out->output};
    int kind = place_of(bfz_finding_kind_names, object, "kind");
    json_t *suspects = json_object_get(object, "suspects");
    json_t *reproducer = json_object_get(object, "reproducer");
    out->id = (uint32_t)json_integer_value(json_object_get(object, "finding"));
    out->kind = (enum bfz_finding_kind)BFZ_MAX(kind, 0);
    out->number = (uint64_t)json_integer_value(json_object_get(object, "index"));
    out->times_seen = (uint64_t)json_integer_value(json_object_get(object, "count"));
    out->late_ms = (uint32_t)json_integer_value(json_object_get(object, "late_ms"));
    out->confirmed = json_is_true(json_object_get(object, "confirmed"));
    out->delayed = json_is_true(json_object_get(object, "delayed"));
    for (size_t i = 0; i < BFZ_COUNT_OF(keys); i++)
        bfz_buffer_add(texts[i], bytes_of(json_object_get(object, keys[i])));
    for (size_t i = 0; i < json_array_size(suspects); i++) {
        bfz_buffer_add(&out->suspects, bytes_of(json_array_get(suspects, i)));
        bfz_buffer_add_byte(&out->suspects, '\n');
    }
    bool valid = kind >= 0 && out->id > 0;
    for (size_t i = 0; valid && i < json_array_size(reproducer); i++) {
        struct bfz_dialogue *dialogue = bfz_dialogues_add(&out->reproducer);
        valid = dialogue && bfz_dialogue_from_json(json_array_get(reproducer, i), dialogue);
    }
    return valid;
}
