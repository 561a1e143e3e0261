/* The top level of a moon-boofuzz definition: requests, edges and run settings. */
#include "read/moon/moon.h"

#include "base/kinds.h"
#include "core/basics/text.h"

/* A command is one string for the shell, or a list of its words. */
static struct bfz_bytes command_text(struct bfzc_context *context, const struct bfzc_datum *command)
{
    context->text.length = 0;
    for (const struct bfzc_datum *word = command->first; word; word = word->next) {
        bfz_text_shell_word(&context->text, word->text);
        bfz_buffer_add_text(&context->text, word->next ? " " : "");
    }
    return command->first ? bfzc_take_text(context) : command->text;
}

static const struct setting {
    const char *key, *option, *unit;
} settings[] = {
    {"case_limit", "--limit", ""},
    {"combinatorial", "--combinatorial", ""},
    {"max_depth", "--max-depth", ""},
    {"sleep_between_ms", "--sleep-between-ms", ""},
    {"target_command", "--target-cmd", ""},
    {"crash_threshold_request", "--crash-threshold-request", ""},
    {"crash_threshold_element", "--crash-threshold-element", ""},
    {"restart_threshold", "--retries", ""},
    {"restart_timeout_ms", "--retry-timeout", "ms"},
};

static const struct setting *find_setting(const char *key)
{
    for (size_t i = 0; i < BFZ_COUNT_OF(settings); i++) {
        if (strcmp(settings[i].key, key) == 0)
            return &settings[i];
    }
    return NULL;
}

/* Run settings belong on the command line here, so they are only suggested. */
static void suggest_command(struct bfzc_moon *moon, const struct bfzc_datum *root, const struct bfzc_datum *execution,
                            struct bfzc_item *header)
{
    static const char *const carried[] = {"transport", "endpoint",      "policies",   "variables",
                                          "path",      "udp_broadcast", "udp_server", NULL};
    struct bfzc_context *context = moon->context;
    struct bfz_buffer *command = bfzc_buffer_new(context);
    struct bfz_buffer *others = bfzc_buffer_new(context);
    if (bfzc_datum_get(root, "max_bytes"))
        bfz_buffer_printf(command, " --max-bytes %llu",
                          (unsigned long long)bfzc_moon_number(context, root, "max_bytes", 0));
    for (const struct bfzc_datum *entry = execution ? execution->first : NULL; entry; entry = entry->next) {
        const char *key = bfzc_datum_text(entry->key);
        const struct setting *setting = find_setting(key);
        if (setting) {
            bfz_buffer_printf(command, " %s ", setting->option);
            bfz_text_shell_word(command, command_text(context, entry));
            bfz_buffer_add_text(command, setting->unit);
        } else if (bfzc_word_find(carried, key) < 0) {
            bfz_buffer_printf(others, "%s%s", others->length ? ", " : "", key);
        }
    }
    if (command->length)
        bfzc_item_comment(context, header,
                          bfzc_format(context, "Its run settings are options here:\n    bfzc run DEFINITION%s",
                                      bfz_buffer_text(command)));
    if (execution && others->length)
        bfzc_mark_difference(
            &(struct bfzc_builder){context, execution->key->span, NULL}, header,
            bfzc_format(context, "these run settings have no equal here: %s", bfz_buffer_text(others)));
}

static void read_target(struct bfzc_moon *moon, const struct bfzc_datum *execution, const struct bfzc_datum *endpoint)
{
    enum { TCP, UDP, TO_FILE };
    static const char *const transports[] = {"tcp", "udp", "file", NULL};
    struct bfzc_context *context = moon->context;
    int transport = bfzc_moon_word(context, execution, "transport", transports, TCP);
    const char *path = bfzc_moon_text(context, execution, "path", NULL);
    if (transport == TO_FILE && path)
        bfzc_add_item(&moon->top, BFZC_ITEM_TARGET, NULL,
                      bfzc_make_bytes(&moon->top, bfz_bytes_from_text(bfzc_format(context, "file:%s", path))));
    if (transport == TO_FILE || !endpoint)
        return;
    bfzc_moon_check_keys(context, endpoint,
                         "host port connect_timeout_ms send_timeout_ms receive_timeout_ms max_receive");
    const char *host = bfzc_moon_text(context, endpoint, "host", "127.0.0.1");
    uint64_t port = bfzc_moon_number(context, endpoint, "port", 0);
    bool listens = transport == UDP && bfzc_moon_flag(context, execution, "udp_server", false);
    if (port > UINT16_MAX)
        bfzc_error(context, bfzc_datum_get(endpoint, "port")->span, "out-of-range", "a port goes up to 65535");
    struct bfzc_expr *url = bfzc_add_target(&moon->top, listens ? "udp-listen" : transports[transport],
                                            *host ? host : "0.0.0.0", (unsigned)port)
                                ->value;
    if (transport == UDP && bfzc_moon_flag(context, execution, "udp_broadcast", false))
        url->text = bfz_bytes_from_text(bfzc_format(context, "%s?broadcast", bfzc_expr_text(url)));
}

static void read_policy(struct bfzc_moon *moon, const struct bfzc_datum *policy, const struct bfzc_datum *endpoint,
                        struct bfzc_item *request)
{
    enum { NONE, FIXED, UNTIL };
    static const char *const kinds[] = {"none", "fixed", "until", "datagram", NULL};
    struct bfzc_context *context = moon->context;
    struct bfzc_builder builder = {context, policy->span, &request->children};
    bfzc_moon_check_keys(context, policy, "kind length delimiter_hex");
    int kind = bfzc_moon_word(context, policy, "kind", kinds, NONE);
    if (kind == NONE)
        return;
    while (*builder.end)
        builder.end = &(*builder.end)->next;
    struct bfzc_item *reply = bfzc_add_item(&builder, BFZC_ITEM_REPLY, NULL, NULL);
    reply->word = kinds[kind];
    if (kind == FIXED)
        reply->value = bfzc_make_number(&builder, bfzc_moon_number(context, policy, "length", 0));
    if (kind == UNTIL)
        reply->value = bfzc_make_bytes(
            &builder, bfzc_moon_unhex(context, bfzc_moon_need(context, policy, "delimiter_hex", BFZC_SCALAR)));
    uint64_t timeout_ms = bfzc_moon_number(context, endpoint, "receive_timeout_ms", 0);
    uint64_t most_bytes = bfzc_moon_number(context, endpoint, "max_receive", 0);
    if (timeout_ms)
        bfzc_add_option(&builder, reply, "timeout",
                        bfzc_make_parsed(&builder, bfzc_format(context, "%llums", (unsigned long long)timeout_ms)));
    if (most_bytes)
        bfzc_add_option(&builder, reply, "max_bytes", bfzc_make_number(&builder, most_bytes));
}

static struct bfzc_item *find_request(struct bfzc_context *context, const struct bfzc_map *requests,
                                      const struct bfzc_datum *name)
{
    struct bfzc_item *request = bfzc_map_get(requests, 0, name->text);
    struct bfz_guess guess = {.typed = bfzc_datum_text(name)};
    if (request)
        return request;
    bfzc_map_offer_keys(context, requests, &guess);
    bfzc_error(context, name->span, "unknown-request", "there is no request named '%s'%s", guess.typed,
               bfzc_guess_hint(context, &guess));
    return NULL;
}

/* Chains them from `builder`, and enters each in `requests` by its name there. */
static void read_requests(struct bfzc_moon *moon, const struct bfzc_datum *root, struct bfzc_builder *builder,
                          struct bfzc_map *requests)
{
    struct bfzc_context *context = moon->context;
    const struct bfzc_datum *list = bfzc_moon_need(context, root, "requests", BFZC_SEQUENCE);
    const struct bfzc_datum *targets = bfzc_moon_get(context, root, "targets", BFZC_SEQUENCE);
    struct bfzc_map names = {0};
    for (const struct bfzc_datum *datum = list ? list->first : NULL; datum; datum = datum->next) {
        const struct bfzc_datum *name = bfzc_datum_has_shape(context, datum, BFZC_MAPPING)
                                            ? bfzc_moon_need(context, datum, "name", BFZC_SCALAR)
                                            : NULL;
        if (!name)
            continue;
        builder->span = name->span;
        if (bfzc_map_get(requests, 0, name->text))
            bfzc_error(context, name->span, "duplicate", "there already is a request named '%s'",
                       bfzc_datum_text(name));
        struct bfzc_item *request =
            bfzc_add_item(builder, BFZC_ITEM_REQUEST, bfzc_unique_name(context, &names, 0, name->text), NULL);
        *bfzc_map_slot(context, requests, 0, name->text) = request;
        request->is_const = targets != NULL;
        bfzc_moon_read_nodes(moon, datum, request);
    }
    for (const struct bfzc_datum *name = targets ? targets->first : NULL; name; name = name->next) {
        struct bfzc_item *request = find_request(context, requests, name);
        if (request)
            request->is_const = false;
    }
}

static void read_edges(struct bfzc_builder *top, const struct bfzc_datum *edges, const struct bfzc_map *requests)
{
    struct bfzc_context *context = top->context;
    if (!edges || !edges->first)
        return;
    top->span = edges->key->span;
    struct bfzc_builder session = bfzc_builder_inside(top, bfzc_add_item(top, BFZC_ITEM_SESSION, NULL, NULL));
    for (const struct bfzc_datum *edge = edges->first; edge; edge = edge->next) {
        session.span = edge->span;
        if (edge->shape != BFZC_SEQUENCE || !edge->first || !edge->first->next || edge->first->next->next) {
            bfzc_error(context, edge->span, "wrong-type", "an edge is two names, as in [\"hello\", \"auth\"]");
            continue;
        }
        const struct bfzc_item *from = find_request(context, requests, edge->first);
        const struct bfzc_item *to = find_request(context, requests, edge->first->next);
        if (!from || !to)
            continue;
        struct bfzc_expr *names = bfzc_make_name(&session, from->name);
        names->next = bfzc_make_name(&session, to->name);
        bfzc_add_chain(&session, names);
    }
}

struct bfzc_item *bfzc_read_moon(struct bfzc_context *context, const struct bfzc_datum *root)
{
    static const char *const built_in[] = {"case", "host", "port"};
    const struct bfzc_datum *version = bfzc_datum_get(root, "schema_version");
    unsigned errors_before = context->error_count;
    if (strcmp(bfzc_datum_text(version), "1") != 0) {
        bfzc_error(context, version->span, "unsupported", "only version 1 of moon-boofuzz's schema is known");
        return NULL;
    }
    bfzc_moon_check_keys(context, root, "schema_version requests edges targets max_bytes max_paths execution");
    const struct bfzc_datum *execution = bfzc_moon_get(context, root, "execution", BFZC_MAPPING);
    const struct bfzc_datum *endpoint = bfzc_moon_get(context, execution, "endpoint", BFZC_MAPPING);
    const struct bfzc_datum *policies = bfzc_moon_get(context, execution, "policies", BFZC_MAPPING);
    struct bfzc_item *first = NULL;
    struct bfzc_moon moon = {context,
                             {context, version->key->span, &first},
                             .variables = bfzc_moon_get(context, execution, "variables", BFZC_MAPPING)};
    for (size_t i = 0; i < BFZ_COUNT_OF(built_in); i++)
        bfzc_unique_name(context, &moon.variable_names, 0, bfz_bytes_from_text(built_in[i]));
    struct bfzc_item *header = bfzc_add_protocol(&moon.top, root->span.source->path);
    bfzc_item_comment(context, header, "Converted from a moon-boofuzz definition.");
    suggest_command(&moon, root, execution, header);
    read_target(&moon, execution, endpoint);
    bfzc_add_item(&moon.top, BFZC_ITEM_ENDIAN, "little", NULL);
    bfzc_add_item(&moon.top, BFZC_ITEM_REPLY, NULL, NULL)->word = "none";

    /* Variables are added at the top level as the requests meet them, so these are put after them. */
    struct bfzc_item *rest = NULL;
    struct bfzc_builder builder = {context, root->span, &rest};
    struct bfzc_map requests = {0};
    read_requests(&moon, root, &builder, &requests);
    read_edges(&builder, bfzc_moon_get(context, root, "edges", BFZC_SEQUENCE), &requests);
    *moon.top.end = rest;
    bfzc_mark_unknown_transport(context, first);
    for (const struct bfzc_datum *policy = policies ? policies->first : NULL; policy; policy = policy->next) {
        struct bfzc_item *request = find_request(context, &requests, policy->key);
        if (request)
            read_policy(&moon, policy, endpoint, request);
    }
    return context->error_count == errors_before ? first : NULL;
}
