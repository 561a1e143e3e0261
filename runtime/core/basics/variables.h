/* The values of a definition's variables in one case. */
#ifndef BFZ_CORE_BASICS_VARIABLES_H
#define BFZ_CORE_BASICS_VARIABLES_H

#include "core/basics/arena.h"
#include "core/basics/error.h"

struct bfz_variables {
    struct bfz_variable *values;
    uint32_t count;
    struct bfz_arena arena; /* holds the bytes that were set */
};

/* Starts with the declared values. */
BFZ_MUST_USE bool bfz_variables_init(struct bfz_variables *variables, const struct bfz_protocol *protocol);
void bfz_variables_release(struct bfz_variables *variables);
/* Goes back to the values in `start`, which must outlive the case. */
void bfz_variables_start_case(struct bfz_variables *variables, const struct bfz_variables *start, uint64_t number);
/* NULL if there is no such variable. */
struct bfz_variable *bfz_variables_find(const struct bfz_variables *variables, struct bfz_bytes name);
/* Copies `value` in; a number variable reads it as text. False if it is not a number but must be. */
bool bfz_variables_set(struct bfz_variables *variables, struct bfz_variable *variable, struct bfz_bytes value);

/* Adds its bytes, or its number in decimal. */
void bfz_variable_write(const struct bfz_variable *variable, struct bfz_buffer *out);

#endif
