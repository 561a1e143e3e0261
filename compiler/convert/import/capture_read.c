/* Reads a capture once, to tell its conversations apart and keep one of them. */
#include <arpa/inet.h>
#include <errno.h>
#include <pcap/pcap.h>
#include <sys/stat.h>

#include "base/map.h"
#include "convert/import/capture.h"
#include "convert/import/import.h"
#include "core/basics/integer.h"
#include "read/read.h"

/* Conversations that start this far beyond the wanted one are not told apart. */
enum { MOST_COUNTED = 10000 };
enum { MOST_LISTED = 100, PREVIEW_BYTES = 24 };

struct conversation {
    struct bfzc_endpoint client, server;
    bool is_udp;
    bool has_syn[2];        /* by `is_client` */
    uint32_t first_sent[2]; /* the sequence number of that SYN */
    uint64_t stream;        /* 0 until it has carried data */
    uint64_t bytes[2];
    const char *preview; /* of the client's first bytes, if it is among those listed */
};

struct survey {
    struct bfzc_context *context;
    struct bfzc_map open; /* by both ends, the lesser first */
    const struct conversation *listed[MOST_LISTED];
    uint64_t stream_count;
    bool has_uncounted;
    struct bfzc_joiner joiner;
};

bool bfzc_is_capture(struct bfzc_context *context, const char *path)
{
    static const uint32_t magics[] = {0xa1b2c3d4, 0xd4c3b2a1, 0xa1b23c4d, 0x4d3cb2a1,
                                      0xa1b2cd34, 0x34cdb2a1, 0x0a0d0d0a};
    uint8_t start[sizeof(uint32_t)];
    struct stat status;
    /* Looking into a pipe would use its bytes up. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    FILE *file = bfzc_open_file(context, path);
    if (!file && errno == ENOMEM)
        bfzc_out_of_memory(context);
    if (!file)
        return false;
    uint64_t magic = bfz_get_big_endian(bfz_bytes_of(start, fread(start, 1, sizeof start, file)));
    fclose(file);
    for (size_t i = 0; i < BFZ_COUNT_OF(magics); i++) {
        if (magic == magics[i])
            return true;
    }
    return false;
}

const char *bfzc_endpoint_host(struct bfzc_context *context, const struct bfzc_endpoint *endpoint)
{
    char text[INET6_ADDRSTRLEN];
    inet_ntop(endpoint->family, endpoint->address, text, sizeof text);
    return bfzc_format(context, endpoint->family == AF_INET6 ? "[%s]" : "%s", text);
}

/* With no handshake to tell, a stream's server is the end with the lower port; a datagram's is the one first sent to.
 */
static bool is_from_client(const struct bfzc_packet *first)
{
    return first->is_udp || (first->is_syn ? !first->is_ack : first->from.port >= first->to.port);
}

/* NULL for one that is not counted. */
static struct conversation *conversation_of(struct survey *survey, const struct bfzc_packet *packet)
{
    struct bfzc_context *context = survey->context;
    bool is_lesser = memcmp(&packet->from, &packet->to, sizeof packet->from) < 0;
    struct bfzc_endpoint ends[] = {is_lesser ? packet->from : packet->to, is_lesser ? packet->to : packet->from};
    struct bfz_bytes key = bfz_bytes_of(ends, sizeof ends);
    struct conversation *seen = bfzc_map_get(&survey->open, packet->is_udp, key);
    bool opens = packet->is_syn && !packet->is_ack;
    bool repeats_syn = seen && seen->has_syn[true] && seen->first_sent[true] == packet->sequence;
    if (seen && (!opens || repeats_syn))
        return seen;
    if (!seen && survey->stream_count >= survey->joiner.dialogue->stream - 1 + MOST_COUNTED) {
        survey->has_uncounted = true;
        return NULL;
    }
    struct conversation *fresh = BFZC_NEW(context, struct conversation);
    fresh->client = is_from_client(packet) ? packet->from : packet->to;
    fresh->server = is_from_client(packet) ? packet->to : packet->from;
    fresh->is_udp = packet->is_udp;
    *bfzc_map_slot(context, &survey->open, packet->is_udp, bfzc_copy(context, key)) = fresh;
    return fresh;
}

static void number_stream(struct survey *survey, struct conversation *conversation)
{
    struct bfzc_dialogue *dialogue = survey->joiner.dialogue;
    conversation->stream = ++survey->stream_count;
    if (conversation->stream <= MOST_LISTED)
        survey->listed[conversation->stream - 1] = conversation;
    if (conversation->stream != dialogue->stream)
        return;
    dialogue->is_udp = conversation->is_udp;
    dialogue->client = conversation->client;
    dialogue->server = conversation->server;
    for (int side = 0; side < 2; side++) {
        survey->joiner.sides[side].has_origin = conversation->has_syn[side];
        survey->joiner.sides[side].origin = conversation->first_sent[side] + 1;
    }
}

static void take_packet(struct survey *survey, const struct bfzc_packet *packet, uint64_t number)
{
    struct bfzc_context *context = survey->context;
    struct conversation *conversation = conversation_of(survey, packet);
    if (!conversation)
        return;
    bool is_client = memcmp(&packet->from, &conversation->client, sizeof packet->from) == 0;
    if (packet->is_syn) {
        conversation->has_syn[is_client] = true;
        conversation->first_sent[is_client] = packet->sequence;
    }
    if (packet->payload.length == 0 && !packet->flaw)
        return;
    if (!conversation->stream)
        number_stream(survey, conversation);
    conversation->bytes[is_client] += packet->payload.length;
    if (is_client && !conversation->preview && conversation->stream <= MOST_LISTED) {
        context->text.length = 0;
        bfz_buffer_add_escaped(&context->text, bfz_bytes_slice(packet->payload, 0, PREVIEW_BYTES));
        conversation->preview = (const char *)bfzc_take_text(context).data;
    }
    if (conversation->stream == survey->joiner.dialogue->stream)
        bfzc_joiner_add(&survey->joiner, packet, number, is_client);
}

static const char *endpoint_text(struct bfzc_context *context, const struct bfzc_endpoint *endpoint)
{
    return bfzc_format(context, "%s:%u", bfzc_endpoint_host(context, endpoint), endpoint->port);
}

static void list_streams(const struct survey *survey)
{
    printf("%6s  %-4s %-22s %-22s %9s %9s  %s\n", "stream", "", "client", "server", "sent", "received", "starts with");
    for (size_t i = 0; i < BFZ_MIN(survey->stream_count, MOST_LISTED); i++) {
        const struct conversation *it = survey->listed[i];
        printf("%6zu  %-4s %-22s %-22s %9llu %9llu  \"%s\"\n", i + 1, it->is_udp ? "udp" : "tcp",
               endpoint_text(survey->context, &it->client), endpoint_text(survey->context, &it->server),
               (unsigned long long)it->bytes[true], (unsigned long long)it->bytes[false],
               it->preview ? it->preview : "");
    }
    if (survey->stream_count > MOST_LISTED)
        printf("and %s%llu more; to narrow a capture: tcpdump -r IN -w OUT port PORT\n",
               survey->has_uncounted ? "at least " : "", (unsigned long long)(survey->stream_count - MOST_LISTED));
    fflush(stdout);
}

static void release_capture(void *capture)
{
    pcap_close(capture);
}

/* A capture that was stopped in the middle of a packet is still good up to there. */
static void read_packets(struct survey *survey, pcap_t *capture, const char *path)
{
    struct pcap_pkthdr *header;
    const uint8_t *frame;
    struct bfzc_packet packet;
    uint64_t number = 1;
    int status;
    errno = 0;
    for (; (status = pcap_next_ex(capture, &header, &frame)) == 1; number++) {
        if (bfzc_packet_decode(pcap_datalink(capture), bfz_bytes_of(frame, header->caplen), &packet))
            take_packet(survey, &packet, number);
    }
    if (status == PCAP_ERROR && errno == ENOMEM)
        bfzc_out_of_memory(survey->context);
    if (status == PCAP_ERROR)
        bfzc_warning(survey->context, BFZC_NOWHERE, "bad-capture", "'%s' is only read up to packet %llu: %s", path,
                     (unsigned long long)number, pcap_geterr(capture));
}

bool bfzc_capture_read(struct bfzc_context *context, const char *path, uint64_t stream, struct bfzc_dialogue *dialogue)
{
    char cause[PCAP_ERRBUF_SIZE];
    FILE *file = bfzc_open_file(context, path);
    pcap_t *capture = file ? pcap_fopen_offline(file, cause) : NULL;
    if (!capture) {
        const char *problem = file ? cause : strerror(errno);
        /* libpcap only takes over a file that it can read. */
        if (file)
            fclose(file);
        bfzc_error(context, BFZC_NOWHERE, "bad-capture", "cannot read '%s' as a capture: %s", path, problem);
        return false;
    }
    bfzc_on_release(context, release_capture, capture);
    /* It has no text to show, but counts among the inputs that an output must not replace. */
    struct bfzc_source *source = BFZC_NEW(context, struct bfzc_source);
    *source = (struct bfzc_source){.path = path};
    *BFZC_ADD(context, &context->sources, const struct bfzc_source *) = source;
    if (!bfzc_link_is_supported(pcap_datalink(capture))) {
        bfzc_error(context, BFZC_NOWHERE, "bad-capture",
                   "'%s' holds %s frames; Ethernet, loopback, Linux cooked and raw IP captures can be read", path,
                   pcap_datalink_val_to_description_or_dlt(pcap_datalink(capture)));
        return false;
    }
    *dialogue = (struct bfzc_dialogue){.stream = stream ? stream : 1};
    struct survey survey = {context, .joiner = {.context = context, .dialogue = dialogue}};
    read_packets(&survey, capture, path);
    if (survey.stream_count == 0) {
        bfzc_error(context, BFZC_NOWHERE, "no-stream", "'%s' has no TCP or UDP conversation that carries data", path);
        return false;
    }
    if (stream ? stream > survey.stream_count : survey.stream_count > 1) {
        list_streams(&survey);
        bfzc_error(context, BFZC_NOWHERE, "choose-stream", "'%s' has %s%llu conversation%s; choose one with --stream N",
                   path, survey.has_uncounted ? "at least " : "", (unsigned long long)survey.stream_count,
                   survey.stream_count == 1 ? "" : "s");
        return false;
    }
    bfzc_joiner_finish(&survey.joiner);
    return true;
}
