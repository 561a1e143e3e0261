#include "search/vary.h"

#include "core/cases/mutation.h"
#include "core/render/bytewise.h"

#define BELOW(bound) bfz_random_below(random, bound)

bool bfz_is_free_form(const struct bfz_node *node)
{
    return node->kind == BFZ_DATA && node->mutations && (node->mutations->catalog || strcmp(node->type, "random") == 0);
}

/* The structure stage tries these once. In a search they would take most of the time. */
static bool is_slow(const struct bfz_edit *edit)
{
    enum { MOST_AGAIN = 3, MOST_TIMES = 33 };
    return edit->op == BFZ_EDIT_SPLIT || (edit->op == BFZ_EDIT_AGAIN && edit->argument > MOST_AGAIN) ||
           (edit->op == BFZ_EDIT_TIMES && edit->argument > MOST_TIMES);
}

static bool contradicts(const struct bfz_edit *a, const struct bfz_edit *b)
{
    if (a->node != b->node || bfz_edit_is_aside(a->op))
        return false;
    if (b->op == BFZ_EDIT_WORD && b->at == 0)
        return bfz_edit_is_bytewise(a->op) || a->op == BFZ_EDIT_MUTATE || a->op == BFZ_EDIT_GROW ||
               a->op == BFZ_EDIT_LINE;
    if (bfz_edit_is_bytewise(a->op) || bfz_edit_is_bytewise(b->op))
        return a->op == BFZ_EDIT_PUT && b->op == BFZ_EDIT_PUT && a->at == b->at;
    return a->op == b->op || (bfz_edit_is_exclusive(a->op) && bfz_edit_is_exclusive(b->op));
}

void bfz_vary_add(struct bfz_case *test_case, struct bfz_edit edit)
{
    uint32_t kept = 0;
    for (uint32_t i = test_case->edit_count - BFZ_MIN(test_case->edit_count, BFZ_MOST_VARIED_EDITS - 1);
         i < test_case->edit_count; i++) {
        if (!contradicts(&test_case->edits[i], &edit) && !is_slow(&test_case->edits[i]))
            test_case->edits[kept++] = test_case->edits[i];
    }
    if (!is_slow(&edit))
        test_case->edits[kept++] = edit;
    test_case->edit_count = kept;
}

void bfz_vary_add_word(struct bfz_case *test_case, uint32_t node, const struct bfz_word *word)
{
    for (uint32_t at = 0; at < word->length; at += sizeof(int64_t)) {
        struct bfz_edit edit = {node, BFZ_EDIT_WORD, .at = at};
        for (uint32_t i = at; i < word->length && i < at + sizeof(int64_t); i++)
            edit.argument = edit.argument << 8 | word->letters[i];
        bfz_vary_add(test_case, edit);
    }
}

/* Small numbers are as likely as large ones. */
static int64_t draw_number(uint64_t *random, unsigned width_bits)
{
    uint64_t number = BELOW(UINT64_C(2) << BELOW(BFZ_MIN(width_bits, 62)));
    return BELOW(8) ? (int64_t)number : -(int64_t)number;
}

/* Mostly within the normal value, and now and then far beyond it. */
static uint32_t draw_offset(const struct bfz_node *node, uint64_t *random)
{
    enum { FAR = 300, USUAL_LENGTH = 8 };
    if (BELOW(8) == 0)
        return (uint32_t)BELOW(FAR);
    size_t length = node->expr ? USUAL_LENGTH : BFZ_MAX(node->value.length, node->size);
    return (uint32_t)BELOW(length + 1);
}

static int64_t draw_token(const struct bfz_protocol *protocol, uint64_t *random)
{
    enum { TRIES = 8 };
    uint32_t count = protocol->dictionary_count && BELOW(2) ? protocol->dictionary_count : bfz_token_count(protocol);
    uint32_t token = (uint32_t)BELOW(count);
    for (int i = 0; i < TRIES && bfz_token(protocol, token).length == 0; i++)
        token = (uint32_t)BELOW(count);
    return token;
}

bool bfz_vary_can_redraw(const struct bfz_case *test_case)
{
    if (test_case->edit_count == 0)
        return false;
    enum bfz_edit_op op = test_case->edits[test_case->edit_count - 1].op;
    return op == BFZ_EDIT_MUTATE || op == BFZ_EDIT_SET || (bfz_edit_is_bytewise(op) && op != BFZ_EDIT_WORD) ||
           bfz_edit_is_aside(op);
}

void bfz_vary_last(const struct bfz_protocol *protocol, uint64_t *random, struct bfz_case *test_case)
{
    struct bfz_edit *edit = &test_case->edits[test_case->edit_count - 1];
    const struct bfz_node *node = &bfz_path_request(protocol, test_case->path)->nodes[edit->node];
    if (bfz_edit_is_bytewise(edit->op))
        edit->at = draw_offset(node, random);
    if (edit->op == BFZ_EDIT_PUT || edit->op == BFZ_EDIT_INSERT)
        edit->argument = (int64_t)(BELOW(2) ? BELOW(256) : ' ' + BELOW('~' - ' ' + 1));
    else if (edit->op == BFZ_EDIT_ERASE || edit->op == BFZ_EDIT_COPY)
        edit->argument = 1 + (int64_t)BELOW(UINT64_C(1) << BELOW(7));
    else if (edit->op == BFZ_EDIT_TOKEN)
        edit->argument = draw_token(protocol, random);
    else if (edit->op == BFZ_EDIT_SET)
        edit->argument = draw_number(random, node->width_bits);
    else if (edit->op == BFZ_EDIT_MUTATE)
        edit->argument = (int64_t)BELOW(bfz_mutation_count(node));
    else if (bfz_edit_is_aside(edit->op))
        edit->at = (uint32_t)BELOW(BFZ_MIN(protocol->requests[edit->argument].fields.cases, INT32_MAX) + 1);
}

static struct bfz_edit edit_field(const struct bfz_node *nodes, uint32_t node, uint64_t *random)
{
    static const enum bfz_edit_op resizing[] = {BFZ_EDIT_INSERT, BFZ_EDIT_ERASE, BFZ_EDIT_COPY, BFZ_EDIT_TOKEN};
    struct bfz_edit edit = {.node = node, .op = BFZ_EDIT_MUTATE};
    if (nodes[node].kind == BFZ_INTEGER && BELOW(4))
        edit.op = BFZ_EDIT_SET;
    else if (bfz_is_free_form(&nodes[node]) && BELOW(4))
        edit.op = nodes[node].has_size || BELOW(2) ? BFZ_EDIT_PUT : resizing[BELOW(BFZ_COUNT_OF(resizing))];
    return edit;
}

/* Whether the edit does more than change one message's bytes. */
static bool needs_connection(enum bfz_edit_op op)
{
    return bfz_edit_changes_session(op) || (bfz_edit_subject(op) == BFZ_EDITS_DELIVERY && op != BFZ_EDIT_CHOP);
}

static bool try_varying(const struct bfz_selection *selection, bool with_session, uint64_t *random,
                        struct bfz_case *test_case)
{
    const struct bfz_protocol *protocol = selection->sequence->protocol;
    const struct bfz_request *request = bfz_path_request(protocol, test_case->path);
    const struct bfz_subsets *fields = &selection->sequence->subsets[protocol->paths[test_case->path].request];
    uint64_t way = BELOW(10);
    struct bfz_case added;
    added.path = test_case->path;
    added.edit_count = 1;
    if (way < 2 && with_session) {
        added.edits[0] = (struct bfz_edit){.op = way ? BFZ_EDIT_AFTER : BFZ_EDIT_THEN,
                                           .argument = protocol->paths[BELOW(protocol->path_count)].request};
    } else if (way < 4 && request->structure.cases) {
        bfz_request_locate(request, BFZ_TIER_STRUCTURE, BELOW(request->structure.cases), &added);
    } else if (fields->count) {
        /* What has paid off in one field often pays off there again. */
        uint32_t again = test_case->edit_count && BELOW(2) ? test_case->edits[BELOW(test_case->edit_count)].node : 0;
        added.edits[0] = edit_field(
            request->nodes, bfz_mutation_count(&request->nodes[again]) ? again : fields->nodes[BELOW(fields->count)],
            random);
        bfz_vary_last(protocol, random, &added);
    } else {
        return false;
    }
    const struct bfz_edit *last = &added.edits[added.edit_count - 1];
    if (is_slow(last) || !bfz_selection_has_edit(selection, test_case->path, last))
        return false;
    if (!with_session && needs_connection(last->op))
        return false;
    for (uint32_t i = 0; i < added.edit_count; i++)
        bfz_vary_add(test_case, added.edits[i]);
    return true;
}

void bfz_vary(const struct bfz_selection *selection, bool with_session, uint64_t *random, struct bfz_case *test_case)
{
    enum { TRIES = 200 };
    for (int i = 0; i < TRIES && !try_varying(selection, with_session, random, test_case); i++)
        continue;
}
