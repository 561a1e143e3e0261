/* Replies: their framing, layouts and rules. Two bytes pick the request. */
#include "core/reply/reply.h"
#include "protocols.h"

/* However a reply arrives, it ends at the same place, and never beyond what has come. */
static void check_framing(struct bfz_reader *reader, const struct bfz_reply *reply, struct bfz_bytes bytes)
{
    size_t length = 0;
    size_t at_once = 0;
    bool is_whole = bfz_reader_frame(reader, reply, &(struct bfz_arrival){.bytes = bytes}, &at_once);
    bool fits = reply->policy == BFZ_REPLY_LAYOUT && reader->fits;
    size_t come = 1;
    while (come <= bytes.length &&
           !bfz_reader_frame(reader, reply, &(struct bfz_arrival){.bytes = bfz_bytes_slice(bytes, 0, come)}, &length))
        come = BFZ_MAX(reader->needed, come + 1);
    REQUIRE((come <= bytes.length) == is_whole);
    REQUIRE(!is_whole || (length <= come && at_once <= bytes.length));
    REQUIRE(!is_whole || !fits || length == at_once);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_SENT = 8 };
    static const struct bfz_datum sent[MOST_SENT] = {0};
    if (size < 3)
        return 0;
    const struct bfz_protocol *protocol = protocol_at(data[0]);
    const struct bfz_reply *reply = protocol->requests[data[1] % protocol->request_count].reply;
    struct bfz_bytes bytes = bfz_bytes_of(data + 2, size - 2);
    struct bfz_workspace workspace;
    struct bfz_variables variables = {0};
    struct bfz_reader reader;
    REQUIRE(reply->sent_count <= MOST_SENT && bfz_workspace_init(&workspace, protocol->slot_count) &&
            bfz_variables_init(&variables, protocol));
    bfz_reader_init(&reader, &workspace);
    bfz_reader_bind(&reader, variables.values, sent);
    if (reply->policy != BFZ_REPLY_NONE && protocol == protocol_at(0))
        check_framing(&reader, reply, bytes);
    for (int way = 0; way < 4 && reply->policy != BFZ_REPLY_NONE; way++) {
        struct bfz_arrival arrival = {bytes, bfz_bytes_from_text(way ? "GET" : "HEAD"), way == 2, way == 3};
        size_t length = 0;
        REQUIRE(!bfz_reader_frame(&reader, reply, &arrival, &length) || length <= bytes.length);
    }
    bfz_reader_apply_rules(&reader, reply, bytes, &variables);
    bfz_reader_release(&reader);
    bfz_variables_release(&variables);
    bfz_workspace_release(&workspace);
    return 0;
}
