#include "search/sweep.h"

#include "search/vary.h"

enum { BYTE_VALUES = 256, MOST_SWEPT_BYTES = 32 };

void bfz_sweeps_release(struct bfz_sweeps *sweeps)
{
    bfz_buffer_release(&sweeps->byte_leads);
    bfz_buffer_release(&sweeps->words);
    bfz_buffer_release(&sweeps->word_leads);
}

bool bfz_sweeps_failed(const struct bfz_sweeps *sweeps)
{
    return sweeps->byte_leads.failed || sweeps->words.failed || sweeps->word_leads.failed;
}

void bfz_sweeps_follow(struct bfz_sweeps *sweeps, const struct bfz_lesson *lesson)
{
    uint32_t kept = bfz_corpus_count(sweeps->corpus) - 1;
    const struct bfz_case *test_case = bfz_corpus_at(sweeps->corpus, kept)->test_case;
    if (bfz_corpus_at(sweeps->corpus, kept)->cost >= BFZ_COST_OF_DELAY)
        return;
    if (lesson->is_new_group)
        bfz_buffer_append(&sweeps->word_leads, &lesson->new_feature, sizeof lesson->new_feature);
    if (lesson->new_feature == BFZ_NO_FEATURE || test_case->edit_count == 0)
        return;
    /* Where one byte was compared, the next often is too. */
    const struct bfz_edit *last = &test_case->edits[test_case->edit_count - 1];
    struct bfz_spot lead = {kept, last->node, last->at + 1, 0};
    if (last->op == BFZ_EDIT_PUT || last->op == BFZ_EDIT_INSERT)
        bfz_buffer_append(&sweeps->byte_leads, &lead, sizeof lead);
}

/* Moves on to the next field that may hold anything. At the end of the request it gives NULL, and node 0. */
static const struct bfz_node *next_field(const struct bfz_sweeps *sweeps, struct bfz_spot *spot)
{
    uint32_t path = bfz_corpus_at(sweeps->corpus, spot->kept)->test_case->path;
    const struct bfz_node *nodes = bfz_path_request(sweeps->selection->sequence->protocol, path)->nodes;
    while (++spot->node < nodes->end) {
        if (bfz_is_free_form(&nodes[spot->node]) && !bfz_selection_nodes_off(sweeps->selection, path)[spot->node])
            return &nodes[spot->node];
    }
    spot->node = 0;
    return NULL;
}

static bool next_string(const struct bfz_sweeps *sweeps, struct bfz_spot *spot)
{
    for (const struct bfz_node *field = next_field(sweeps, spot); field; field = next_field(sweeps, spot)) {
        if (!field->has_size && strcmp(field->type, "string") == 0)
            return true;
    }
    return false;
}

/* Goes through the valid cases' fields: the first byte of each, then the second, and so on. */
static bool next_root(struct bfz_sweeps *sweeps)
{
    struct bfz_spot *root = &sweeps->root;
    while (root->at < MOST_SWEPT_BYTES) {
        const struct bfz_node *field = next_field(sweeps, root);
        if (!field) {
            root->kept = (root->kept + 1) % sweeps->valid_count;
            if (root->kept == 0)
                root->at++;
        } else if (root->at < BFZ_MAX(BFZ_MAX(field->value.length, field->size), 1)) {
            return true;
        }
    }
    return false;
}

bool bfz_sweeps_next_bytes(struct bfz_sweeps *sweeps, uint32_t count, struct bfz_spot *out)
{
    struct bfz_spot *spot = &sweeps->bytes;
    if (spot->next == 0 || spot->next >= BYTE_VALUES) {
        if (sweeps->byte_leads.length) {
            sweeps->byte_leads.length -= sizeof *spot;
            memcpy(spot, sweeps->byte_leads.data + sweeps->byte_leads.length, sizeof *spot);
        } else if (next_root(sweeps)) {
            *spot = sweeps->root;
        } else {
            return false;
        }
    }
    *out = *spot;
    spot->next += count;
    return true;
}

/* The valid cases, and then the holder of the rarest lead. */
static bool next_to_word(struct bfz_sweeps *sweeps, uint32_t *kept)
{
    struct bfz_buffer *leads = &sweeps->word_leads;
    uint32_t word_count = (uint32_t)BFZ_LENGTH(struct bfz_word, sweeps->words);
    if (sweeps->worded_valid_cases == 0) {
        sweeps->old_words = sweeps->round_words;
        sweeps->round_words = word_count;
    }
    if (sweeps->old_words < sweeps->round_words) {
        *kept = sweeps->worded_valid_cases;
        sweeps->worded_valid_cases = (*kept + 1) % sweeps->valid_count;
        sweeps->first_word = sweeps->old_words;
        return true;
    }
    sweeps->first_word = 0;
    while (leads->length) {
        uint32_t *rarest = BFZ_AT(uint32_t, *leads, 0);
        BFZ_EACH (uint32_t, lead, *leads) {
            if (bfz_corpus_hits(sweeps->corpus, *lead) < bfz_corpus_hits(sweeps->corpus, *rarest))
                rarest = lead;
        }
        *kept = bfz_corpus_holder(sweeps->corpus, *rarest);
        *rarest = *BFZ_AT(uint32_t, *leads, BFZ_LENGTH(uint32_t, *leads) - 1);
        leads->length -= sizeof *rarest;
        struct bfz_kept *holder = bfz_corpus_at(sweeps->corpus, *kept);
        if (!holder->has_had_words) {
            holder->has_had_words = true;
            return true;
        }
    }
    return false;
}

bool bfz_sweeps_next_words(struct bfz_sweeps *sweeps, uint32_t count, struct bfz_spot *out)
{
    struct bfz_spot *spot = &sweeps->wording;
    size_t word_count = BFZ_LENGTH(struct bfz_word, sweeps->words);
    for (bool is_due = spot->node && spot->next < word_count; !is_due;) {
        if (word_count == 0 || (spot->node == 0 && !next_to_word(sweeps, &spot->kept)))
            return false;
        is_due = next_string(sweeps, spot);
        spot->next = sweeps->first_word;
    }
    *out = *spot;
    spot->next += count;
    return true;
}

bool bfz_sweeps_draw_words(const struct bfz_sweeps *sweeps, uint32_t kept, uint64_t *random, struct bfz_spot *out)
{
    struct bfz_spot spot = {.kept = kept,
                            .next = (uint32_t)bfz_random_below(random, BFZ_LENGTH(struct bfz_word, sweeps->words))};
    uint32_t count = 0;
    while (sweeps->words.length && next_string(sweeps, &spot)) {
        if (bfz_random_below(random, ++count) == 0)
            *out = spot;
    }
    return count > 0;
}
