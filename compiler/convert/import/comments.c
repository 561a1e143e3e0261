/* The readers skip comments. This finds them again, so that a converted definition keeps them. */
#include <stdlib.h>

#include "convert/import/import.h"
#include "read/read.h"

struct listed {
    struct bfzc_item *item;
    size_t order;
};

struct finder {
    struct bfzc_context *context;
    struct bfzc_list in_order; /* struct listed, in the order of the source */
    size_t next;               /* the first item that starts on the line in hand or later */
    struct bfzc_item *owner;   /* of the lines gathered */
    struct bfz_buffer *gathered;
};

static void list_items(struct finder *finder, struct bfzc_item *items)
{
    for (struct bfzc_item *item = items; item; item = item->next) {
        size_t order = finder->in_order.count;
        *BFZC_ADD(finder->context, &finder->in_order, struct listed) = (struct listed){item, order};
        if (item->kind != BFZC_ITEM_INCLUDE)
            list_items(finder, item->children);
    }
}

static int compare_starts(const void *left, const void *right)
{
    const struct listed *a = left;
    const struct listed *b = right;
    if (a->item->span.start != b->item->span.start)
        return a->item->span.start < b->item->span.start ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void hand_over(struct finder *finder)
{
    if (finder->gathered->length)
        bfzc_item_comment(finder->context, finder->owner, bfz_buffer_text(finder->gathered));
    finder->gathered->length = 0;
}

/* A comment belongs to the first item on its own line, or else to the next. */
static void take_comment(struct finder *finder, size_t line_start, struct bfz_bytes text)
{
    const struct listed *in_order = finder->in_order.items;
    size_t last = finder->in_order.count - 1;
    while (finder->next < last && in_order[finder->next].item->span.start < line_start)
        finder->next++;
    if (in_order[finder->next].item != finder->owner)
        hand_over(finder);
    finder->owner = in_order[finder->next].item;
    bfz_buffer_add_text(finder->gathered, finder->gathered->length ? "\n" : "");
    bfz_buffer_add(finder->gathered, bfz_bytes_slice(text, bfz_bytes_start_with(text, " "), SIZE_MAX));
}

/* The end of the quoted text at `at`, or of its line. YAML's single quotes have no escapes but their own double. */
static size_t skip_quoted(const char *text, size_t at)
{
    char quote = text[at++];
    while (text[at] && text[at] != quote && text[at] != '\n') {
        bool is_escape = quote == '"' && text[at] == '\\' && text[at + 1];
        at += is_escape ? 2 : 1;
    }
    return text[at] == quote ? at + 1 : at;
}

void bfzc_attach_comments(struct bfzc_context *context, struct bfzc_item *items, bool is_bfz)
{
    struct finder finder = {context, .gathered = bfzc_buffer_new(context)};
    list_items(&finder, items);
    if (!items)
        return;
    qsort(finder.in_order.items, finder.in_order.count, sizeof(struct listed), compare_starts);
    const char *text = (const char *)items->span.source->text.data;
    for (size_t at = 0, line_start = 0; text[at];) {
        bool starts_word = is_bfz || at == 0 || strchr(" \t\n[{,", text[at - 1]);
        bool is_block = is_bfz && strncmp(text + at, "/*", 2) == 0;
        size_t opener = 0;
        if (is_block || (is_bfz && strncmp(text + at, "//", 2) == 0))
            opener = 2;
        else if (text[at] == '#' && starts_word)
            opener = 1;
        if (opener) {
            const char *inside = text + at + opener;
            const char *end = is_block ? strstr(inside, "*/") : NULL;
            size_t length = end ? (size_t)(end - inside) : strcspn(inside, "\r\n");
            take_comment(&finder, line_start, bfz_bytes_of(inside, length));
            at += opener + length + (end ? 2 : 0);
        } else if (starts_word && (text[at] == '"' || text[at] == '\'')) {
            at = skip_quoted(text, at);
        } else if (text[at++] == '\n') {
            line_start = at;
        }
    }
    hand_over(&finder);
}
