/* CRCs of any width, and the sums. Digests are in digest.c. */
#include "core/basics/checksum.h"

#include <stdlib.h>

#include "core/basics/integer.h"

/* Slicing by 8. A reflected register sits in the low bits; any other is kept left-aligned with its bytes swapped,
 * so that one loop serves both. */
struct crc_table {
    uint64_t slices[8][256];
    uint64_t start;
};

static uint64_t reflect(uint64_t bits, unsigned width)
{
    uint64_t mirrored = 0;
    for (unsigned i = 0; i < width; i++)
        mirrored = mirrored << 1 | (bits >> i & 1);
    return mirrored;
}

static struct crc_table *crc_table_new(const struct bfz_checksum *crc)
{
    struct crc_table *table = malloc(sizeof *table);
    if (!table)
        return NULL;
    unsigned spare = 64U - crc->width;
    uint64_t poly = crc->reflect ? reflect(crc->poly, crc->width) : crc->poly << spare;
    table->start = crc->reflect ? reflect(crc->init, crc->width) : __builtin_bswap64(crc->init << spare);
    for (uint64_t byte = 0; byte < 256; byte++) {
        uint64_t value = crc->reflect ? byte : byte << 56;
        for (int bit = 0; bit < 8; bit++) {
            bool carries = crc->reflect ? value & 1 : value >> 63;
            value = crc->reflect ? value >> 1 : value << 1;
            if (carries)
                value ^= poly;
        }
        table->slices[0][byte] = crc->reflect ? value : __builtin_bswap64(value);
    }
    for (int slice = 1; slice < 8; slice++) {
        for (int byte = 0; byte < 256; byte++) {
            uint64_t value = table->slices[slice - 1][byte];
            table->slices[slice][byte] = value >> 8 ^ table->slices[0][value & 0xff];
        }
    }
    return table;
}

static uint64_t crc_of(const struct bfz_checksum *crc, const struct crc_table *table, struct bfz_bytes data)
{
    const uint64_t(*slices)[256] = table->slices;
    uint64_t value = table->start;
    size_t at = 0;
    for (; at + 8 <= data.length; at += 8) {
        const uint8_t *in = data.data + at;
        value ^= (uint64_t)in[0] | (uint64_t)in[1] << 8 | (uint64_t)in[2] << 16 | (uint64_t)in[3] << 24 |
                 (uint64_t)in[4] << 32 | (uint64_t)in[5] << 40 | (uint64_t)in[6] << 48 | (uint64_t)in[7] << 56;
        value = slices[7][value & 0xff] ^ slices[6][value >> 8 & 0xff] ^ slices[5][value >> 16 & 0xff] ^
                slices[4][value >> 24 & 0xff] ^ slices[3][value >> 32 & 0xff] ^ slices[2][value >> 40 & 0xff] ^
                slices[1][value >> 48 & 0xff] ^ slices[0][value >> 56];
    }
    for (; at < data.length; at++)
        value = value >> 8 ^ slices[0][(value ^ data.data[at]) & 0xff];
    return (crc->reflect ? value : __builtin_bswap64(value) >> (64 - crc->width)) ^ crc->xor_out;
}

void bfz_checksum_compute(const struct bfz_checksum *checksum, struct bfz_workspace *workspace,
                          const struct bfz_bytes *arguments, uint8_t *out)
{
    if (checksum->builtin) {
        checksum->builtin(arguments, out);
    } else if (checksum->width) {
        struct bfz_workspace_slot *slot = &workspace->slots[checksum->slot];
        if (!slot->data)
            *slot = (struct bfz_workspace_slot){crc_table_new(checksum), free};
        if (!slot->data)
            workspace->failed = true;
        bfz_put_big_endian(out, slot->data ? crc_of(checksum, slot->data, arguments[0]) : 0, checksum->size);
    } else {
        /* The compiler previews messages without the user's functions. */
        memset(out, 0, checksum->size);
        if (checksum->custom)
            checksum->custom(arguments[0], out, checksum->size);
    }
}

static uint64_t sum_words(struct bfz_bytes data)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < data.length; i++)
        sum += (uint64_t)data.data[i] << (i % 2 ? 0 : 8);
    return sum;
}

static uint16_t ones_complement(uint64_t sum)
{
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)~sum;
}

void bfz_checksum_ipv4(const struct bfz_bytes *arguments, uint8_t *out)
{
    bfz_put_big_endian(out, ones_complement(sum_words(arguments[0])), 2);
}

void bfz_checksum_udp(const struct bfz_bytes *arguments, uint8_t *out)
{
    enum { UDP_PROTOCOL = 17 };
    uint64_t pseudo_header = sum_words(arguments[1]) + sum_words(arguments[2]) + UDP_PROTOCOL + arguments[0].length;
    uint16_t sum = ones_complement(pseudo_header + sum_words(arguments[0]));
    bfz_put_big_endian(out, sum ? sum : 0xffff, 2);
}

void bfz_checksum_sum8(const struct bfz_bytes *arguments, uint8_t *out)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < arguments[0].length; i++)
        sum += arguments[0].data[i];
    *out = sum;
}

void bfz_checksum_xor8(const struct bfz_bytes *arguments, uint8_t *out)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < arguments[0].length; i++)
        sum ^= arguments[0].data[i];
    *out = sum;
}
