#include "core/reply/reply.h"

#include "core/basics/pattern.h"
#include "core/reply/http.h"

static const struct bfz_found *found_of(const struct bfz_scope *scope, uint32_t node)
{
    return (const struct bfz_found *)((const struct bfz_reader *)scope)->found.data + node;
}

static struct bfz_number field_number(struct bfz_scope *scope, enum bfz_op op, uint32_t node)
{
    const struct bfz_found *found = found_of(scope, node);
    if (op == BFZ_OP_FIELD)
        return found->number;
    if (op == BFZ_OP_SIZE)
        return bfz_unsigned(found->length);
    return bfz_unsigned(op == BFZ_OP_OFFSET ? found->offset : found->count);
}

static struct bfz_bytes field_bytes(struct bfz_scope *scope, uint32_t node)
{
    const struct bfz_found *found = found_of(scope, node);
    return bfz_bytes_slice(((struct bfz_reader *)scope)->input, found->offset, found->length);
}

void bfz_reader_init(struct bfz_reader *reader, struct bfz_workspace *workspace)
{
    *reader = (struct bfz_reader){
        .scope = {.field_number = field_number, .field_bytes = field_bytes, .workspace = workspace}};
}

void bfz_reader_release(struct bfz_reader *reader)
{
    bfz_arena_release(&reader->scope.scratch);
    bfz_buffer_release(&reader->found);
}

void bfz_reader_bind(struct bfz_reader *reader, const struct bfz_variable *variables, const struct bfz_datum *sent)
{
    reader->scope.variables = variables;
    reader->scope.sent = sent;
    bfz_arena_reset(&reader->scope.scratch);
}

static bool frame_until(struct bfz_reader *reader, const struct bfz_reply *reply, struct bfz_bytes bytes,
                        size_t *length)
{
    const struct bfz_pattern *pattern = reply->until_pattern;
    struct bfz_match match;
    if (pattern) {
        if (!pattern->match(pattern, reader->scope.workspace, bytes, &match))
            return false;
        *length = match.end;
        return true;
    }
    size_t at = bfz_bytes_find(bytes, reply->until);
    if (at != BFZ_NOT_FOUND)
        *length = at + reply->until.length;
    return at != BFZ_NOT_FOUND;
}

bool bfz_reader_frame(struct bfz_reader *reader, const struct bfz_reply *reply, const struct bfz_arrival *arrival,
                      size_t *length)
{
    struct bfz_bytes bytes = arrival->bytes;
    reader->needed = bytes.length + 1;
    *length = bytes.length;
    switch (reply->policy) {
    case BFZ_REPLY_NONE:
        *length = 0;
        break;
    case BFZ_REPLY_ANY:
    case BFZ_REPLY_DATAGRAM:
        return bytes.length > 0 || arrival->is_datagram;
    case BFZ_REPLY_FIXED:
        reader->needed = *length = reply->fixed;
        return bytes.length >= reply->fixed;
    case BFZ_REPLY_UNTIL:
        return frame_until(reader, reply, bytes, length);
    case BFZ_REPLY_CLOSE:
        return arrival->closed || arrival->is_datagram;
    case BFZ_REPLY_HTTP:
        return bfz_http_frame(arrival, length, &reader->needed);
    case BFZ_REPLY_LAYOUT:
        if (arrival->is_datagram)
            break;
        if (bytes.length == 0 || !bfz_layout_read(reader, reply->nodes, bytes, arrival->closed, length))
            return false;
        return reader->fits || !arrival->closed;
    }
    return true;
}

static bool capture(struct bfz_reader *reader, const struct bfz_rule *rule, const struct bfz_match *match,
                    struct bfz_variables *variables)
{
    struct bfz_variable *variable = &variables->values[rule->variable];
    if (rule->expr && variable->is_number) {
        variable->number = bfz_expr_number(&reader->scope, rule->expr);
        return true;
    }
    return bfz_variables_set(variables, variable,
                             rule->expr ? bfz_expr_bytes(&reader->scope, rule->expr) : match->group);
}

struct bfz_rule_results bfz_reader_apply_rules(struct bfz_reader *reader, const struct bfz_reply *reply,
                                               struct bfz_bytes bytes, struct bfz_variables *variables)
{
    struct bfz_rule_results results = {0};
    size_t length;
    reader->fits = true;
    if (reply->nodes && reply->rule_count)
        bfz_layout_read(reader, reply->nodes, bytes, true, &length);
    for (uint32_t i = 0; i < reply->rule_count; i++) {
        const struct bfz_rule *rule = &reply->rules[i];
        struct bfz_match match = {0};
        bool holds = rule->pattern
                         ? rule->pattern->match(rule->pattern, reader->scope.workspace, bytes, &match)
                         : reader->fits && (rule->kind == BFZ_CAPTURE || bfz_expr_holds(&reader->scope, rule->expr));
        if (rule->kind == BFZ_CAPTURE) {
            holds = holds && capture(reader, rule, &match, variables);
            results.captured |= holds;
        }
        if (rule->kind == BFZ_FORBID && holds && !results.forbidden)
            results.forbidden = rule;
        if (rule->kind != BFZ_FORBID && !holds && !results.unmet)
            results.unmet = rule;
    }
    return results;
}
