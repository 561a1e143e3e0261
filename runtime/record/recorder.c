#include "record/recorder.h"

#include <errno.h>
#include <stdlib.h>

#include "core/cases/id.h"
#include "platform/clock.h"
#include "platform/threads.h"
#include "record/objects.h"
#include "record/reply_kind.h"
#include "record/results.h"

/* A batch is handed over when it is this large, and the sender waits if the one before is not written yet. */
/* In the spread order a commit rewrites much of the table, so a fast run commits less often. */
enum { BATCH_BYTES = 4 << 20, SMALL_BATCH_BYTES = 128 << 10, MOST_DELAY_US = 500000 };
enum { CACHED_SHAPES = 1 << 15, MOST_KINDS = 200 };

enum { AS_RESULT = 1, AS_TRAFFIC = 2, AS_LINE = 4, AS_AMENDMENT = 8 };

/* In a batch this is followed by the case up to its last edit, then by the dialogue and its contents if `use` has
 * more than AS_RESULT. */
struct entry {
    unsigned use;
    uint32_t case_bytes;
    enum bfz_outcome outcome;
    uint32_t duration_us;
    int64_t time_ms;
    struct bfz_reply_sample sample;
};

struct path_replies {
    struct bfz_reply_habits habits;
    struct bfz_buffer kinds; /* struct cached_kind */
};

struct cached_kind {
    char text[BFZ_KIND_SIZE]; /* padded with zeros */
    int64_t reply;
};

/* The shape of the cases that give each of these fields of a path some mutation, as nearly all cases do. */
struct cached_shape {
    uint32_t key[1 + BFZ_PATTERN_HOLES]; /* the path, and each node plus one */
    int64_t shape;                       /* 0 for none */
};

/* A recent case, whose traffic is kept if a failure follows. */
struct recent {
    struct bfz_buffer test_case;
    struct bfz_dialogue dialogue;
};

struct bfz_recorder {
    struct bfz_recording recording;
    struct bfz_buffer filling;
    int64_t handed_over_us;
    struct recent *ring;
    uint64_t ring_size, ring_next, ring_count;

    struct bfz_thread writer;
    struct bfz_mutex lock; /* over the next three */
    struct bfz_condition changed;
    struct bfz_buffer writing; /* the writer's, while it is not empty */
    bool is_closing;
    struct bfz_error error;

    /* The writer's own. */
    struct bfz_dialogue dialogue;
    struct bfz_buffer text;
    char kind[BFZ_KIND_SIZE]; /* of the last result */
    struct path_replies *paths;
    struct cached_shape shapes[CACHED_SHAPES];
};

static void take(struct bfz_bytes *batch, void *out, size_t length)
{
    bfz_bytes_put(out, bfz_bytes_slice(*batch, 0, length));
    *batch = bfz_bytes_slice(*batch, length, SIZE_MAX);
}

static void take_buffer(struct bfz_bytes *batch, struct bfz_buffer *out, size_t length)
{
    bfz_buffer_add(out, bfz_bytes_slice(*batch, 0, length));
    *batch = bfz_bytes_slice(*batch, length, SIZE_MAX);
}

static void put_text(struct bfz_recorder *recorder, FILE *file, struct bfz_error *error)
{
    if (recorder->text.failed)
        bfz_fail_memory(error);
    else if (fwrite(recorder->text.data, 1, recorder->text.length, file) != recorder->text.length)
        bfz_fail(error, "cannot write %s: %s",
                 file == recorder->recording.lines ? "the --output file" : "the text dump", strerror(errno));
    if (recorder->text.failed)
        bfz_buffer_release(&recorder->text);
    recorder->text.length = 0;
}

/* NULL for a case that is not of that sort. Else its numbers are filled in. */
static struct cached_shape *find_shape(struct bfz_recorder *recorder, const struct bfz_case *test_case,
                                       int64_t numbers[BFZ_PATTERN_HOLES])
{
    struct cached_shape wanted = {.key = {test_case->path}};
    uint64_t hash = test_case->path;
    for (uint32_t i = 0; i < test_case->edit_count; i++) {
        const struct bfz_edit *edit = &test_case->edits[i];
        if (i == BFZ_PATTERN_HOLES || edit->op != BFZ_EDIT_MUTATE || edit->at || edit->shortened)
            return NULL;
        wanted.key[i + 1] = edit->node + 1;
        hash = hash * UINT32_C(2654435761) + edit->node + 1;
    }
    for (uint32_t i = 0; i < test_case->edit_count; i++)
        numbers[i] = test_case->edits[i].argument;
    struct cached_shape *cached = &recorder->shapes[hash % CACHED_SHAPES];
    if (memcmp(cached->key, wanted.key, sizeof wanted.key) != 0)
        *cached = wanted;
    return cached;
}

/* Leaves the kind in `recorder->kind`, and returns its row. A path whose replies follow no pattern gets only so many.
 */
static int64_t find_reply(struct bfz_recorder *recorder, struct path_replies *path, const struct entry *entry,
                          struct bfz_error *error)
{
    struct cached_kind wanted = {0};
    bfz_reply_kind(&path->habits, &entry->sample, entry->outcome, wanted.text);
    memcpy(recorder->kind, wanted.text, sizeof recorder->kind);
    BFZ_EACH (const struct cached_kind, cached, path->kinds) {
        if (memcmp(cached->text, wanted.text, sizeof wanted.text) == 0)
            return cached->reply;
    }
    bool has_room = BFZ_LENGTH(struct cached_kind, path->kinds) < MOST_KINDS;
    if (!has_room && *wanted.text)
        snprintf(recorder->kind, sizeof recorder->kind, BFZ_OTHER_REPLY);
    wanted.reply = bfz_results_reply(recorder->recording.store, bfz_bytes_from_text(recorder->kind));
    if (has_room && !bfz_buffer_append(&path->kinds, &wanted, sizeof wanted))
        bfz_fail_memory(error);
    return wanted.reply;
}

static void write_result(struct bfz_recorder *recorder, const struct bfz_case *test_case, const struct entry *entry,
                         struct bfz_error *error)
{
    struct bfz_store *store = recorder->recording.store;
    struct bfz_result result = {.number = (int64_t)test_case->number,
                                .outcome = entry->outcome,
                                .time_ms = entry->time_ms,
                                .duration_us = entry->duration_us,
                                .reply = find_reply(recorder, &recorder->paths[test_case->path], entry, error)};
    struct cached_shape *cached = find_shape(recorder, test_case, result.numbers);
    result.shape = cached ? cached->shape : 0;
    if (result.shape == 0) {
        recorder->text.length = 0;
        bfz_id_write_pattern(recorder->recording.protocol, test_case, BFZ_PATTERN_HOLES, result.numbers,
                             &recorder->text);
        if (recorder->text.failed) {
            bfz_fail_memory(error);
            return;
        }
        result.shape = bfz_results_shape(store, bfz_buffer_bytes(&recorder->text));
    }
    if (cached)
        cached->shape = result.shape;
    bfz_results_add(store, &result);
}

static void write_traffic(struct bfz_recorder *recorder, struct bfz_bytes *batch, const struct bfz_case *test_case,
                          unsigned use, struct bfz_error *error)
{
    const struct bfz_recording *recording = &recorder->recording;
    struct bfz_dialogue *dialogue = &recorder->dialogue;
    struct bfz_dialogue heading = {0};
    take(batch, &heading, sizeof heading);
    size_t message_bytes = heading.messages.length;
    size_t content_bytes = heading.bytes.length;
    heading.id = heading.bytes = heading.messages = (struct bfz_buffer){0};
    bfz_dialogue_copy(dialogue, &heading);
    take_buffer(batch, &dialogue->messages, message_bytes);
    take_buffer(batch, &dialogue->bytes, content_bytes);
    bfz_id_write(recording->protocol, test_case, &dialogue->id);
    if (bfz_dialogue_failed(dialogue)) {
        bfz_dialogue_release(dialogue);
        bfz_fail_memory(error);
        return;
    }
    memcpy(dialogue->reply_kind, recorder->kind, sizeof recorder->kind);
    if (use & AS_TRAFFIC || (use & AS_AMENDMENT && bfz_store_has_traffic(recording->store, dialogue->number)))
        bfz_store_add_traffic(recording->store, dialogue);
    recorder->text.length = 0;
    if (use & AS_LINE && recording->lines) {
        bfz_json_write_typed(&recorder->text, use & AS_AMENDMENT ? "amended_case" : "case",
                             bfz_json_dialogue(dialogue));
        put_text(recorder, recording->lines, error);
    }
    if (use & AS_LINE && recording->dump) {
        recording->describe(&recorder->text, dialogue, recording->describe_context);
        put_text(recorder, recording->dump, error);
    }
}

static void forget_rows(struct bfz_recorder *recorder)
{
    memset(recorder->shapes, 0, sizeof recorder->shapes);
    for (uint32_t i = 0; i < recorder->recording.protocol->path_count; i++)
        bfz_buffer_release(&recorder->paths[i].kinds);
}

static bool commit(struct bfz_recorder *recorder, bool durably, struct bfz_error *error)
{
    const struct bfz_recording *recording = &recorder->recording;
    if ((recording->lines && fflush(recording->lines) != 0) || (recording->dump && fflush(recording->dump) != 0))
        bfz_fail(error, "cannot write %s: %s",
                 recording->lines && ferror(recording->lines) ? "the --output file" : "the text dump", strerror(errno));
    return bfz_store_commit(recording->store, durably, error) && !bfz_failed(error);
}

static void write_batch(struct bfz_recorder *recorder, struct bfz_bytes batch, struct bfz_error *error)
{
    while (batch.length) {
        struct entry entry = {0};
        struct bfz_case test_case;
        test_case.number = test_case.path = test_case.edit_count = 0;
        take(&batch, &entry, sizeof entry);
        take(&batch, &test_case, entry.case_bytes);
        if (entry.use & AS_RESULT)
            write_result(recorder, &test_case, &entry, error);
        if (entry.use != AS_RESULT)
            write_traffic(recorder, &batch, &test_case, entry.use, error);
    }
    if (!commit(recorder, false, error))
        forget_rows(recorder);
}

static void *write_batches(void *data)
{
    struct bfz_recorder *recorder = data;
    bfz_mutex_lock(&recorder->lock);
    while (recorder->writing.length || !recorder->is_closing) {
        if (recorder->writing.length == 0) {
            bfz_condition_wait(&recorder->changed, &recorder->lock);
            continue;
        }
        struct bfz_error error = {0};
        bfz_mutex_unlock(&recorder->lock);
        write_batch(recorder, bfz_buffer_bytes(&recorder->writing), &error);
        bfz_mutex_lock(&recorder->lock);
        if (bfz_failed(&error))
            bfz_fail(&recorder->error, "%s", error.text);
        recorder->writing.length = 0;
        bfz_condition_broadcast(&recorder->changed);
    }
    bfz_mutex_unlock(&recorder->lock);
    return NULL;
}

/* Gives the writer the present batch; if it is busy, only if `may_wait`. */
static void hand_over(struct bfz_recorder *recorder, bool may_wait)
{
    bfz_mutex_lock(&recorder->lock);
    while (may_wait && recorder->writing.length)
        bfz_condition_wait(&recorder->changed, &recorder->lock);
    if (recorder->filling.failed) {
        bfz_fail_memory(&recorder->error);
        bfz_buffer_release(&recorder->filling);
    } else if (recorder->writing.length == 0 && recorder->filling.length) {
        struct bfz_buffer empty = recorder->writing;
        recorder->writing = recorder->filling;
        recorder->filling = empty;
        recorder->handed_over_us = bfz_now_us();
        bfz_condition_broadcast(&recorder->changed);
    }
    bfz_mutex_unlock(&recorder->lock);
}

static void enqueue(struct bfz_recorder *recorder, unsigned use, struct bfz_bytes test_case,
                    const struct bfz_dialogue *dialogue)
{
    struct bfz_buffer *batch = &recorder->filling;
    struct entry entry = {use, (uint32_t)test_case.length, dialogue->outcome, dialogue->duration_us, dialogue->time_ms,
                          {0}};
    if (use & AS_RESULT && !bfz_dialogue_failed(dialogue))
        bfz_reply_sample(dialogue, &entry.sample);
    bfz_buffer_append(batch, &entry, sizeof entry);
    bfz_buffer_add(batch, test_case);
    if (use != AS_RESULT) {
        bfz_buffer_append(batch, dialogue, sizeof *dialogue);
        bfz_buffer_add(batch, bfz_buffer_bytes(&dialogue->messages));
        bfz_buffer_add(batch, bfz_buffer_bytes(&dialogue->bytes));
    }
    if (bfz_dialogue_failed(dialogue))
        batch->failed = true;
    if (batch->length >= BATCH_BYTES)
        hand_over(recorder, true);
}

void bfz_recorder_add(struct bfz_recorder *recorder, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                      bool amends)
{
    const struct bfz_recording *recording = &recorder->recording;
    struct bfz_bytes case_bytes = bfz_bytes_of(test_case, bfz_case_size(test_case));
    bool is_failure = dialogue->outcome == BFZ_OUTCOME_ERROR || bfz_outcome_is_guilty(dialogue->outcome);
    for (; is_failure && recorder->ring_count > 0; recorder->ring_count--) {
        const struct recent *recent =
            &recorder->ring[(recorder->ring_next + recorder->ring_size - recorder->ring_count) % recorder->ring_size];
        enqueue(recorder, AS_TRAFFIC, bfz_buffer_bytes(&recent->test_case), &recent->dialogue);
    }
    unsigned use = AS_RESULT;
    if (is_failure || recording->passes == BFZ_ALL_PASSES)
        use |= AS_TRAFFIC;
    if (recording->lines || recording->dump)
        use |= AS_LINE;
    if (amends)
        use |= AS_AMENDMENT;
    enqueue(recorder, use, case_bytes, dialogue);
    if (is_failure || recorder->ring_size == 0)
        return;
    struct recent *recent = &recorder->ring[recorder->ring_next];
    recent->test_case.length = 0;
    if (!bfz_buffer_append(&recent->test_case, case_bytes.data, case_bytes.length)) {
        recorder->filling.failed = true;
        recorder->ring_count = 0;
        return;
    }
    bfz_dialogue_swap(&recent->dialogue, dialogue);
    recorder->ring_next = (recorder->ring_next + 1) % recorder->ring_size;
    recorder->ring_count = BFZ_MIN(recorder->ring_count + 1, recorder->ring_size);
}

void bfz_recorder_add_valid(struct bfz_recorder *recorder, uint32_t path, const struct bfz_dialogue *dialogue)
{
    if (bfz_dialogue_failed(dialogue))
        return;
    struct bfz_store *store = bfz_recorder_pause(recorder);
    struct bfz_reply_habits *habits = &recorder->paths[path].habits;
    struct bfz_reply_sample sample;
    struct bfz_buffer name = {0};
    char kind[BFZ_KIND_SIZE];
    bfz_reply_habits_start(habits, dialogue);
    bfz_reply_sample(dialogue, &sample);
    bfz_reply_kind(habits, &sample, dialogue->outcome, kind);
    bfz_path_write(recorder->recording.protocol, path, &name);
    if (name.failed)
        recorder->filling.failed = true;
    else if (*kind)
        bfz_store_set_valid_reply(store, bfz_buffer_bytes(&name), bfz_bytes_from_text(kind));
    bfz_buffer_release(&name);
}

bool bfz_recorder_flush(struct bfz_recorder *recorder, struct bfz_error *error)
{
    if (recorder->filling.length < SMALL_BATCH_BYTES || bfz_now_us() - recorder->handed_over_us > MOST_DELAY_US)
        hand_over(recorder, false);
    bfz_mutex_lock(&recorder->lock);
    bool is_sound = !bfz_failed(&recorder->error) || bfz_fail(error, "%s", recorder->error.text);
    bfz_mutex_unlock(&recorder->lock);
    return is_sound;
}

struct bfz_store *bfz_recorder_pause(struct bfz_recorder *recorder)
{
    hand_over(recorder, true);
    hand_over(recorder, true);
    return recorder->recording.store;
}

static bool put_line(struct bfz_recorder *recorder, const char *type, json_t *object, bool durably,
                     struct bfz_error *error)
{
    struct bfz_error own = {0};
    recorder->text.length = 0;
    if (recorder->recording.lines) {
        bfz_json_write_typed(&recorder->text, type, object);
        put_text(recorder, recorder->recording.lines, &own);
    }
    return commit(recorder, durably, &own) || bfz_fail(error, "%s", own.text);
}

bool bfz_recorder_put_finding(struct bfz_recorder *recorder, const struct bfz_finding *finding, bool durably,
                              struct bfz_error *error)
{
    bfz_store_put_finding(bfz_recorder_pause(recorder), finding);
    /* Part of a finding is worth saving too. */
    return put_line(recorder, "finding", recorder->recording.lines ? bfz_json_finding(finding) : NULL, durably,
                    error) &&
           (!bfz_finding_failed(finding) || bfz_fail_memory(error));
}

bool bfz_recorder_put_corpus(struct bfz_recorder *recorder, struct bfz_bytes ids, uint64_t reached,
                             struct bfz_error *error)
{
    struct bfz_store *store = bfz_recorder_pause(recorder);
    json_int_t now_ms = bfz_wall_ms();
    json_t *list = recorder->recording.lines ? json_array() : NULL;
    for (struct bfz_bytes id; bfz_take_line(&ids, &id);) {
        bfz_store_add_to_corpus(store, id, now_ms, (int64_t)reached);
        list = list ? bfz_json_push(list, bfz_json_text(id)) : NULL;
    }
    json_t *line =
        list ? json_pack("{s:I, s:I, s:o}", "time_ms", now_ms, "known", (json_int_t)reached, "case_ids", list) : NULL;
    return put_line(recorder, "corpus", line, false, error);
}

bool bfz_recorder_put_facts(struct bfz_recorder *recorder, const char *type, struct bfz_error *error)
{
    struct bfz_store *store = recorder->recording.store;
    bfz_store_set_number(store, "format", BFZ_RECORD_VERSION);
    json_t *line = recorder->recording.lines ? bfz_json_run_line(store, strcmp(type, "summary") == 0) : NULL;
    return put_line(recorder, type, line, false, error);
}

struct bfz_recorder *bfz_recorder_new(const struct bfz_recording *recording, struct bfz_error *error)
{
    struct bfz_recorder *recorder = calloc(1, sizeof *recorder);
    uint64_t ring_size = recording->passes == BFZ_ALL_PASSES ? 0 : recording->passes;
    struct recent *ring = calloc(ring_size + 1, sizeof *ring);
    struct path_replies *paths = calloc((size_t)recording->protocol->path_count + 1, sizeof *paths);
    if (recorder && ring && paths) {
        recorder->paths = paths;
        recorder->recording = *recording;
        recorder->ring = ring;
        recorder->ring_size = ring_size;
        if (bfz_thread_start(&recorder->writer, write_batches, recorder, error))
            return recorder;
    }
    bfz_fail_memory(error);
    free(paths);
    free(ring);
    free(recorder);
    return NULL;
}

void bfz_recorder_free(struct bfz_recorder *recorder)
{
    if (!recorder)
        return;
    hand_over(recorder, true);
    bfz_mutex_lock(&recorder->lock);
    recorder->is_closing = true;
    bfz_condition_broadcast(&recorder->changed);
    bfz_mutex_unlock(&recorder->lock);
    bfz_thread_join(&recorder->writer);
    for (uint64_t i = 0; i < recorder->ring_size; i++) {
        bfz_buffer_release(&recorder->ring[i].test_case);
        bfz_dialogue_release(&recorder->ring[i].dialogue);
    }
    bfz_buffer_release(&recorder->filling);
    bfz_buffer_release(&recorder->writing);
    bfz_buffer_release(&recorder->text);
    bfz_dialogue_release(&recorder->dialogue);
    for (uint32_t i = 0; i < recorder->recording.protocol->path_count; i++)
        bfz_buffer_release(&recorder->paths[i].kinds);
    free(recorder->paths);
    free(recorder->ring);
    free(recorder);
}
