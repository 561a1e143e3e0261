/* Making and parsing JSON with jansson.
 *
 * What makes a value may return NULL or leave a part out when memory runs out, and passes a NULL on. The thread's next
 * bfz_json_write then fails, so nothing in between needs a check. */
#ifndef BFZ_RECORD_JSON_H
#define BFZ_RECORD_JSON_H

#include <jansson.h>

#include "core/basics/error.h"

/* A string of any bytes; those that are not UTF-8 become U+FFFD. */
json_t *bfz_json_text(struct bfz_bytes bytes);
/* The same from a buffer, which is released. */
json_t *bfz_json_take(struct bfz_buffer *text);
json_t *bfz_json_hex(struct bfz_bytes bytes);
/* Appends to an array and returns it. Both references are given up if that fails. */
json_t *bfz_json_push(json_t *array, json_t *item);
/* Releases a buffer that has gone into a value. If it has failed, so will the writing. */
void bfz_json_release(struct bfz_buffer *buffer);
/* These append `value` in ASCII, and give up the reference. */
void bfz_json_write(struct bfz_buffer *out, json_t *value);
void bfz_json_write_line(struct bfz_buffer *out, json_t *value);
/* NULL if it is not JSON, or with an error if memory runs out. */
json_t *bfz_json_parse(struct bfz_bytes text, size_t flags, struct bfz_error *error);

#endif
