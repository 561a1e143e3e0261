/* A YAML or JSON file as scalars, sequences and mappings, each with its span. */
#ifndef BFZC_READ_DOCUMENT_H
#define BFZC_READ_DOCUMENT_H

#include "base/context.h"

struct bfzc_datum {
    enum { BFZC_SCALAR, BFZC_SEQUENCE, BFZC_MAPPING } shape;
    struct bfzc_span span;
    struct bfz_bytes text;        /* a scalar as typed, followed by a NUL */
    bool is_plain;                /* a scalar without quotes */
    const struct bfzc_datum *key; /* in a mapping */
    const struct bfzc_datum *first, *next;
    uint32_t weight, bytes; /* the data and the text that it holds, each alias counted in full */
    unsigned height;
};

/* Reports why not and returns NULL. */
const struct bfzc_datum *bfzc_document_load(struct bfzc_context *context, const struct bfzc_source *source,
                                            bool is_json);
/* The value of a key, or NULL. */
const struct bfzc_datum *bfzc_datum_get(const struct bfzc_datum *mapping, const char *key);
/* Reports it if not. */
bool bfzc_datum_has_shape(struct bfzc_context *context, const struct bfzc_datum *datum, unsigned shape);

static inline const char *bfzc_datum_text(const struct bfzc_datum *scalar)
{
    return (const char *)scalar->text.data;
}

#endif
