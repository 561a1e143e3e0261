/* What each value of a message needs first, as a graph. A cycle through a width makes its node self-sized, and is
 * solved by iteration when the message is rendered; any other is an error. */
#include "check/check.h"
#include "core/basics/expr.h"
#include "core/cases/case.h"

/* Each node is a vertex for each of these. */
enum aspect { PRESENCE, LENGTH, CONTENT, NUMBER, START, ASPECTS };
enum { MOST_EDGES = 8000000 };

struct edge {
    uint32_t to;
    uint32_t next; /* edges count from 1, so that 0 ends a list */
    bool soft;     /* from a width to the value that it is the width of */
};

struct vertex {
    uint32_t first_edge, next_edge;
    uint32_t order, low, component; /* Tarjan's */
    uint32_t caller, below;         /* the search's two stacks, as vertices plus 1 */
};

/* How a node is tied to others; 0 for none. */
struct ties {
    uint32_t previous;                  /* in its block */
    uint32_t first_repeat, next_repeat; /* of it, and of the same target */
    uint32_t counting;                  /* the last count(...) that has met it */
    uint32_t next_met;
};

struct graph {
    struct bfzc_program *program;
    struct bfzc_message *message;
    const struct bfz_node *nodes;
    struct vertex *vertices;
    struct bfz_buffer *edges;
    uint32_t from; /* the vertex that edges are being added to */
    struct ties *ties;
    uint32_t counting;
};

static struct edge *edge_at(const struct graph *graph, uint32_t number)
{
    return (struct edge *)graph->edges->data + number - 1;
}

static void add_edge(struct graph *graph, uint32_t node, enum aspect aspect, bool soft)
{
    struct edge edge = {node * ASPECTS + aspect, graph->vertices[graph->from].first_edge, soft};
    if (!bfz_buffer_append(graph->edges, &edge, sizeof edge))
        bfzc_out_of_memory(graph->program->context);
    graph->vertices[graph->from].first_edge = (uint32_t)(graph->edges->length / sizeof edge);
    if (graph->vertices[graph->from].first_edge > MOST_EDGES)
        bfzc_over_limit(graph->program->context, graph->message->fields[graph->from / ASPECTS].span,
                        "the fields of this request depend on each other in more than %d ways", MOST_EDGES);
}

static void need(struct graph *graph, uint32_t node, enum aspect aspect)
{
    add_edge(graph, node, aspect, false);
}

static void need_copies(struct graph *graph, uint32_t node, enum aspect aspect)
{
    need(graph, node, PRESENCE);
    if (!graph->nodes[node].off_wire || aspect == CONTENT)
        need(graph, node, aspect);
}

/* Adds a node, and the blocks around it, to those that may put the counted one on the wire. */
static void carry(struct graph *graph, uint32_t node, uint32_t *met)
{
    uint32_t reader = graph->from / ASPECTS;
    for (; node > 0 && graph->ties[node].counting != graph->counting; node = graph->nodes[node].parent) {
        graph->ties[node].counting = graph->counting;
        graph->ties[node].next_met = *met;
        *met = node;
        if (!bfz_node_within(graph->nodes, reader, node))
            need(graph, node, PRESENCE);
    }
}

static void need_count(struct graph *graph, uint32_t counted)
{
    uint32_t met = 0;
    graph->counting++;
    need(graph, counted, PRESENCE);
    for (carry(graph, counted, &met); met;) {
        uint32_t repeat = graph->ties[met].first_repeat;
        for (met = graph->ties[met].next_met; repeat; repeat = graph->ties[repeat].next_repeat) {
            need(graph, repeat, NUMBER);
            carry(graph, repeat, &met);
        }
    }
}

static void need_reads(const struct bfz_expr *expr, void *data)
{
    struct graph *graph = data;
    const struct bfz_node *nodes = graph->nodes;
    if (expr->op == BFZ_OP_FIELD)
        need_copies(graph, expr->index, CONTENT);
    if (expr->op == BFZ_OP_COUNT)
        need_count(graph, expr->index);
    if (expr->op == BFZ_OP_OFFSET)
        need(graph, expr->index, START);
    if (expr->op != BFZ_OP_SIZE)
        return;
    need(graph, expr->index, LENGTH);
    for (uint32_t node = expr->index; node > 0; node = nodes[node].parent) {
        if (nodes[node].condition)
            need(graph, node, PRESENCE);
    }
}

/* A checksum inside what it covers needs all of that but itself. */
static void need_covered(struct graph *graph, uint32_t checksum, const struct bfz_expr *data)
{
    const struct bfz_node *nodes = graph->nodes;
    if (data && data->op == BFZ_OP_JOIN) {
        need_covered(graph, checksum, data->a);
        need_covered(graph, checksum, data->b);
        return;
    }
    if (!data || data->op != BFZ_OP_FIELD || data->index == checksum ||
        !bfz_node_within(nodes, checksum, data->index)) {
        bfz_expr_visit(data, need_reads, graph);
        return;
    }
    for (uint32_t inner = checksum; inner != data->index; inner = nodes[inner].parent) {
        uint32_t outer = nodes[inner].parent;
        need_copies(graph, outer, LENGTH);
        bfz_encoder_visit(nodes[outer].encoder, need_reads, graph);
        for (uint32_t child = outer + 1; child < nodes[outer].end; child = nodes[child].end) {
            if (child != inner && !nodes[child].off_wire)
                need_copies(graph, child, CONTENT);
        }
    }
}

static void need_children(struct graph *graph, uint32_t node, enum aspect aspect)
{
    for (uint32_t child = node + 1; child < graph->nodes[node].end; child = graph->nodes[child].end) {
        if (!graph->nodes[child].off_wire)
            need_copies(graph, child, aspect);
    }
}

static void add_edges_of(struct graph *graph, uint32_t index)
{
    const struct bfz_node *node = &graph->nodes[index];
    bool has_number = node->kind == BFZ_INTEGER || node->kind == BFZ_REPEAT;
    graph->from = index * ASPECTS + PRESENCE;
    bfz_expr_visit(node->condition, need_reads, graph);
    graph->from = index * ASPECTS + NUMBER;
    bfz_expr_visit(has_number ? node->expr : NULL, need_reads, graph);

    uint32_t previous = graph->ties[index].previous;
    graph->from = index * ASPECTS + START;
    if (index > 0)
        need(graph, previous ? previous : node->parent, START);
    if (previous)
        need_copies(graph, previous, LENGTH);

    graph->from = index * ASPECTS + LENGTH;
    if (bfz_node_is_block(node) && !node->encoder) {
        need_children(graph, index, LENGTH);
    } else if (node->kind == BFZ_REPEAT) {
        need(graph, index, NUMBER);
        need(graph, node->target, PRESENCE);
        need(graph, node->target, LENGTH);
    } else if (node->encoder || node->kind == BFZ_DATA || node->format != BFZ_BINARY) {
        add_edge(graph, index, CONTENT, true);
    }

    graph->from = index * ASPECTS + CONTENT;
    need_children(graph, index, CONTENT);
    need_children(graph, index, LENGTH);
    bfz_encoder_visit(node->encoder, need_reads, graph);
    if (has_number)
        need(graph, index, NUMBER);
    if (node->kind == BFZ_REPEAT)
        need_copies(graph, node->target, CONTENT);
    if (node->kind == BFZ_DATA)
        bfz_expr_visit(node->expr, need_reads, graph);
    if (node->kind == BFZ_CHECKSUM && node->expr) {
        need_covered(graph, index, node->expr->a);
        need_covered(graph, index, node->expr->b);
        need_covered(graph, index, node->expr->c);
    }
}

/* `at` has an edge back to `start`, which is among its callers or already shares a cycle with them. */
static void report_cycle(const struct graph *graph, uint32_t at, uint32_t start)
{
    static const char *const aspects[] = {"the condition of ", "the size of ", "", "", "the offset of "};
    enum { MOST_SHOWN = 12 };
    struct bfzc_context *context = graph->program->context;
    const char *last = bfzc_format(context, "%s'%s'", aspects[start % ASPECTS], graph->nodes[start / ASPECTS].name);
    const char *chain = last;
    uint32_t blamed = start / ASPECTS;
    for (int shown = 0;; at = graph->vertices[at].caller - 1) {
        const struct bfz_node *node = &graph->nodes[at / ASPECTS];
        const char *step = bfzc_format(context, "%s'%s'", aspects[at % ASPECTS], node->name);
        if (strcmp(step, last) != 0 || (at == start && shown == 0)) {
            if (++shown <= MOST_SHOWN || at == start)
                chain = bfzc_format(context, "%s%s -> %s", step, shown > MOST_SHOWN + 1 ? " -> ..." : "", chain);
            last = step;
        }
        blamed = node->expr || node->condition ? at / ASPECTS : blamed;
        if (at == start)
            break;
    }
    bfzc_error(context, graph->message->fields[blamed].span, "cycle", "a value depends on itself: %s", chain);
}

static bool is_caller(const struct graph *graph, uint32_t caller, uint32_t at)
{
    while (at != caller && graph->vertices[at].caller)
        at = graph->vertices[at].caller - 1;
    return at == caller;
}

/* Tarjan's strongly connected components, without recursion. Without soft edges, each cycle is reported. */
static void search_from(struct graph *graph, uint32_t root, bool with_soft, uint32_t *clock)
{
    struct vertex *vertices = graph->vertices;
    uint32_t top = 0;
    bool reported = false;
    for (uint32_t next = root + 1; next;) {
        uint32_t at = next - 1;
        struct vertex *vertex = &vertices[at];
        if (vertex->order == 0) {
            vertex->order = vertex->low = ++*clock;
            vertex->next_edge = vertex->first_edge;
            vertex->below = top;
            top = at + 1;
        }
        if (vertex->next_edge) {
            const struct edge *edge = edge_at(graph, vertex->next_edge);
            struct vertex *target = &vertices[edge->to];
            vertex->next_edge = edge->next;
            if ((edge->soft && !with_soft) || target->component)
                continue;
            if (target->order == 0) {
                target->caller = at + 1;
                next = edge->to + 1;
                continue;
            }
            vertex->low = BFZ_MIN(vertex->low, target->order);
            if (!with_soft && !reported && is_caller(graph, edge->to, at)) {
                report_cycle(graph, at, edge->to);
                reported = true;
            }
            continue;
        }
        for (; vertex->low == vertex->order && !vertex->component; top = vertices[top - 1].below) {
            vertices[top - 1].component = at + 1;
        }
        next = vertex->caller;
        if (next)
            vertices[next - 1].low = BFZ_MIN(vertices[next - 1].low, vertex->low);
    }
}

static void search(struct graph *graph, bool with_soft)
{
    uint32_t count = graph->message->count * ASPECTS;
    uint32_t clock = 0;
    for (uint32_t i = 0; i < count; i++)
        graph->vertices[i] = (struct vertex){.first_edge = graph->vertices[i].first_edge};
    /* From the leaves, so that cycles which do not touch are found apart. */
    for (uint32_t root = count; root-- > 0;) {
        if (graph->vertices[root].order == 0)
            search_from(graph, root, with_soft, &clock);
    }
}

void bfzc_check_cycles(struct bfzc_program *program, struct bfzc_message *message)
{
    struct graph graph = {
        .program = program,
        .message = message,
        .nodes = message->nodes,
        .vertices = bfzc_new(program->context, (size_t)message->count * ASPECTS, sizeof(struct vertex)),
        .edges = bfzc_buffer_new(program->context),
        .ties = bfzc_new(program->context, message->count, sizeof(struct ties)),
    };
    for (uint32_t index = 1; index < message->count; index++) {
        const struct bfz_node *node = &message->nodes[index];
        if (node->end < message->nodes[node->parent].end)
            graph.ties[node->end].previous = index;
        if (node->kind == BFZ_REPEAT) {
            graph.ties[index].next_repeat = graph.ties[node->target].first_repeat;
            graph.ties[node->target].first_repeat = index;
        }
    }
    for (uint32_t node = 0; node < message->count; node++)
        add_edges_of(&graph, node);
    search(&graph, false);
    search(&graph, true);
    for (uint32_t node = 0; node < message->count; node++) {
        const struct vertex *length = &graph.vertices[node * ASPECTS + LENGTH];
        message->nodes[node].settles = length->first_edge && edge_at(&graph, length->first_edge)->soft &&
                                       length->component == graph.vertices[node * ASPECTS + CONTENT].component;
    }
    bfz_buffer_release(graph.edges);
}
