/* A row of the table of options. */
#ifndef BFZ_CLI_OPTION_SPEC_H
#define BFZ_CLI_OPTION_SPEC_H

#include "cli/options.h"

/* What becomes of an option of `run` when the run is resumed. */
enum bfz_keeping {
    BFZ_NOT_KEPT,     /* it holds for one invocation */
    BFZ_KEPT_CHOICE,  /* it is inherited, and may not change: it chooses the cases */
    BFZ_KEPT_EXTENT,  /* it is inherited unless given, and decides how far the cases go */
    BFZ_KEPT_SETTING, /* it is inherited unless given, and decides how the target is treated */
    BFZ_KEPT_TARGET,  /* it is inherited if bfz_choose_target trusts it */
    BFZ_KEPT_COMMAND, /* it must be repeated, since nothing in a record is ever run */
    BFZ_KEPT_SECRET,  /* it must be repeated for each variable */
};

struct bfz_option_spec {
    const char *name, *value_name;
    enum { BFZ_FLAG, BFZ_TEXT, BFZ_TEXTS, BFZ_FROM_ENVIRONMENT, BFZ_NUMBER, BFZ_NUMBER_OR_ALL, BFZ_TIME } type;
    size_t offset;
    unsigned commands;
    const char *help; /* {} stands for `usual` */
    enum bfz_keeping keeping;
    const char *fact; /* the record's key for a command */
    uint64_t least, most;
    uint64_t usual; /* the value of a number or a time that is not given */
};

struct bfz_option {
    const struct bfz_option_spec *spec;
    const char *value; /* "" for a flag */
};

/* It ends in a row without a name. */
extern const struct bfz_option_spec bfz_option_specs[];

/* NULL if there is none. */
const struct bfz_option_spec *bfz_option_find(struct bfz_bytes name);
bool bfz_option_is_in(const struct bfz_option_spec *spec, enum bfz_command_id command);
/* Borrows `value`. */
bool bfz_option_apply(struct bfz_invocation *invocation, const struct bfz_option_spec *spec, const char *value);

#endif
