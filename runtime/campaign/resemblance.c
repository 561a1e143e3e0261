#include "campaign/resemblance.h"

#include "core/cases/mutation.h"

enum { CRASHES_BEFORE_PUTTING_OFF = 3, MOST_MARKS = 3, LISTED_FAMILIES = 100 };

/* An edit is like this one if it does the same kind of thing to the same node, at least as much. */
struct mark {
    uint32_t node;
    enum bfz_edit_op op;
    int family;
    uint64_t amount;
};

/* A case is like this if each mark is like one of its edits. */
struct likeness {
    uint32_t finding, request;
    bool is_active;
    uint32_t mark_count;
    struct mark marks[MOST_MARKS];
};

/* Crashes by field; node 0 counts those of the whole request. */
struct tally {
    uint32_t request, node;
    uint64_t crashes;
};

static int bit_length(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

static struct mark mark_of(struct bfz_resemblance *resemblance, const struct bfz_node *nodes,
                           const struct bfz_edit *edit)
{
    const struct bfz_node *node = &nodes[edit->node];
    struct mark mark = {edit->node, edit->op, edit->argument < 0, 0};
    struct bfz_value value = {0};
    if (edit->op == BFZ_EDIT_TIMES || edit->op == BFZ_EDIT_GROW || edit->op == BFZ_EDIT_LINE ||
        edit->op == BFZ_EDIT_AGAIN) {
        mark.amount = bfz_number_magnitude(bfz_signed(edit->argument));
    } else if (bfz_edit_is_bytewise(edit->op)) {
        mark.family = (int)((uint64_t)edit->argument << 12 ^ edit->at);
    } else if (edit->op == BFZ_EDIT_SET) {
        mark.family = bit_length((uint64_t)edit->argument);
    } else if (bfz_edit_is_aside(edit->op) || (edit->op == BFZ_EDIT_MUTATE && node->kind == BFZ_CHOICE)) {
        mark.family = (int)edit->argument;
    } else if (edit->op == BFZ_EDIT_MUTATE && node->kind == BFZ_REPEAT) {
        mark.amount = bfz_mutation_number(node, (uint64_t)edit->argument).bits;
    } else if (edit->op == BFZ_EDIT_MUTATE && node->kind == BFZ_INTEGER) {
        mark.family = bit_length(bfz_mutation_number(node, (uint64_t)edit->argument).bits);
    } else if (edit->op == BFZ_EDIT_MUTATE) {
        bfz_arena_reset(&resemblance->scratch);
        bfz_candidate_value(resemblance->protocol, node,
                            bfz_mutation_candidate(node->mutations, (uint64_t)edit->argument), &resemblance->scratch,
                            &value);
        size_t length = edit->shortened ? BFZ_MIN(value.length, edit->shortened - 1) : value.length;
        mark.family = value.family == BFZ_FAMILY_LISTED ? LISTED_FAMILIES + bit_length(length) : (int)value.family;
        mark.amount = value.family == BFZ_FAMILY_LONG ? length : 0;
    }
    return mark;
}

static bool is_like(struct bfz_resemblance *resemblance, const struct likeness *likeness,
                    const struct bfz_case *test_case)
{
    const struct bfz_protocol *protocol = resemblance->protocol;
    bool is_alike = likeness->request == protocol->paths[test_case->path].request;
    for (const struct mark *wanted = likeness->marks; is_alike && wanted < likeness->marks + likeness->mark_count;
         wanted++) {
        is_alike = false;
        for (const struct bfz_edit *edit = test_case->edits;
             !is_alike && edit < test_case->edits + test_case->edit_count; edit++) {
            if (edit->node != wanted->node || edit->op != wanted->op)
                continue;
            struct mark mark = mark_of(resemblance, protocol->requests[likeness->request].nodes, edit);
            is_alike = mark.family == wanted->family && mark.amount >= wanted->amount;
        }
    }
    return is_alike;
}

static void count_crash(struct bfz_resemblance *resemblance, uint32_t request, uint32_t node)
{
    BFZ_EACH (struct tally, tally, resemblance->tallies) {
        if (tally->request == request && tally->node == node) {
            tally->crashes++;
            return;
        }
    }
    bfz_buffer_append(&resemblance->tallies, &(struct tally){request, node, 1}, sizeof(struct tally));
}

void bfz_resemblance_learn(struct bfz_resemblance *resemblance, const struct bfz_case *test_case, uint32_t finding,
                           uint64_t count, bool is_crash)
{
    struct likeness learned = {
        finding, resemblance->protocol->paths[test_case->path].request, count >= CRASHES_BEFORE_PUTTING_OFF, 0, {{0}}};
    bool is_new = true;
    BFZ_EACH (struct likeness, likeness, resemblance->likenesses) {
        if (likeness->finding == finding) {
            likeness->is_active = learned.is_active;
            is_new &= !is_like(resemblance, likeness, test_case);
        }
    }
    for (uint32_t i = test_case->edit_count; i-- > 0 && learned.mark_count < MOST_MARKS;) {
        const struct bfz_edit *edit = &test_case->edits[i];
        /* That it needs fewer messages is no part of what a case is like. */
        if (test_case->edit_count == 1 || (edit->op != BFZ_EDIT_SKIP && edit->op != BFZ_EDIT_FIRST))
            learned.marks[learned.mark_count++] =
                mark_of(resemblance, resemblance->protocol->requests[learned.request].nodes, edit);
    }
    if (is_new && learned.mark_count)
        bfz_buffer_append(&resemblance->likenesses, &learned, sizeof learned);
    if (is_crash)
        count_crash(resemblance, learned.request, 0);
    if (is_crash && test_case->edit_count && test_case->edits[test_case->edit_count - 1].node)
        count_crash(resemblance, learned.request, test_case->edits[test_case->edit_count - 1].node);
}

enum bfz_admission bfz_resemblance_admit(struct bfz_resemblance *resemblance, const struct bfz_case *test_case)
{
    const struct bfz_settings *settings = resemblance->settings;
    BFZ_EACH (struct tally, tally, resemblance->tallies) {
        if (tally->crashes < (tally->node ? settings->threshold_element : settings->threshold_request) ||
            tally->request != resemblance->protocol->paths[test_case->path].request)
            continue;
        for (uint32_t i = 0; i < test_case->edit_count; i++) {
            if (tally->node == 0 || tally->node == test_case->edits[i].node)
                return BFZ_DROP;
        }
    }
    BFZ_EACH (struct likeness, likeness, resemblance->likenesses) {
        if (likeness->is_active && is_like(resemblance, likeness, test_case))
            return BFZ_PUT_OFF;
    }
    return BFZ_ADMIT;
}

bool bfz_resemblance_failed(const struct bfz_resemblance *resemblance)
{
    return resemblance->likenesses.failed || resemblance->tallies.failed || resemblance->scratch.failed;
}

void bfz_resemblance_release(struct bfz_resemblance *resemblance)
{
    bfz_buffer_release(&resemblance->likenesses);
    bfz_buffer_release(&resemblance->tallies);
    bfz_arena_release(&resemblance->scratch);
}
