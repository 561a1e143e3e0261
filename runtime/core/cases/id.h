/* Names of fields, paths and cases, written and read. */
#ifndef BFZ_CORE_CASES_ID_H
#define BFZ_CORE_CASES_ID_H

#include "core/cases/case.h"

/* Adds `request.block.field`. */
void bfz_name_write(const struct bfz_node *nodes, uint32_t node, struct bfz_buffer *out);
/* Adds `user->pass`. */
void bfz_path_write(const struct bfz_protocol *protocol, uint32_t path, struct bfz_buffer *out);
/* Adds `user->pass:[pass.line.value:3]`. */
void bfz_id_write(const struct bfz_protocol *protocol, const struct bfz_case *test_case, struct bfz_buffer *out);
/* The same with `%d` in place of the numbers of its last `holes` edits, which are put in `numbers` in order. */
void bfz_id_write_pattern(const struct bfz_protocol *protocol, const struct bfz_case *test_case, uint32_t holes,
                          int64_t *numbers, struct bfz_buffer *out);
/* Whether the id of such an edit ends in its argument, as a number. */
bool bfz_edit_shows_number(enum bfz_edit_op op);

BFZ_MUST_USE bool bfz_name_parse(const struct bfz_protocol *protocol, struct bfz_bytes name, uint32_t *request,
                                 uint32_t *node, struct bfz_error *error);
BFZ_MUST_USE bool bfz_path_parse(const struct bfz_protocol *protocol, struct bfz_bytes text, uint32_t *path,
                                 struct bfz_error *error);
/* Leaves the case's number 0. */
BFZ_MUST_USE bool bfz_id_parse(const struct bfz_protocol *protocol, struct bfz_bytes id, struct bfz_case *out,
                               struct bfz_error *error);

#endif
