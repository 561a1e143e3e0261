#include "cli/scheduler.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/basics/number.h"
#include "report/shards.h"

static bool is_set(const char *name)
{
    const char *value = getenv(name);
    return value && *value;
}

static bool parse_count(const char *text, uint64_t *out)
{
    struct bfz_number number = {0};
    bool is_valid = bfz_number_parse(bfz_bytes_from_text(text), &number) && number.bits <= UINT32_MAX;
    *out = number.bits;
    return is_valid;
}

/* Leaves `out` alone if the variable is not set. */
static bool read_variable(const char *name, uint64_t *out, struct bfz_error *error)
{
    const char *value = getenv(name);
    return !value || !*value || parse_count(value, out) ||
           bfz_fail(error, "--shard auto: %s is '%s', not a whole number", name, value);
}

/* Each of these is given a count of 0 unless the user has named one. */

static bool ask_slurm(struct bfz_shard *shard, struct bfz_error *error)
{
    uint64_t first = 0;
    uint64_t step = 1;
    if (!read_variable("SLURM_ARRAY_TASK_ID", &shard->index, error))
        return false;
    /* With a count, the ids are the shards, so that a few of them can be submitted again. */
    if (shard->count)
        return true;
    if (!read_variable("SLURM_ARRAY_TASK_COUNT", &shard->count, error) ||
        !read_variable("SLURM_ARRAY_TASK_MIN", &first, error) || !read_variable("SLURM_ARRAY_TASK_STEP", &step, error))
        return false;
    if (shard->count == 0)
        return true;
    uint64_t even_last = first + (shard->count - 1) * step;
    uint64_t last = even_last;
    if (!read_variable("SLURM_ARRAY_TASK_MAX", &last, error))
        return false;
    if (step == 0 || last != even_last || shard->index < first || (shard->index - first) % step)
        return bfz_fail(error, "--shard auto: the ids of this Slurm array are not evenly spaced; "
                               "--shard auto/N takes each id for a shard of N");
    shard->index = (shard->index - first) / step;
    return true;
}

/* A pod is told its index, but not its Job's `completions`. */
static bool ask_kubernetes(struct bfz_shard *shard, struct bfz_error *error)
{
    return read_variable("JOB_COMPLETION_INDEX", &shard->index, error);
}

/* A job without `parallel` has a total of 1 and no index. */
static bool ask_gitlab(struct bfz_shard *shard, struct bfz_error *error)
{
    uint64_t from_one = 0;
    if (!read_variable("CI_NODE_INDEX", &from_one, error) ||
        (shard->count == 0 && !read_variable("CI_NODE_TOTAL", &shard->count, error)))
        return false;
    shard->index = from_one ? from_one - 1 : 0;
    return from_one || (shard->count == 1 && !is_set("CI_NODE_INDEX")) ||
           bfz_fail(error, "--shard auto: CI_NODE_INDEX must count from 1, as GitLab's does");
}

/* A CI job may submit to a cluster, whose tasks inherit its variables, so the cluster is asked first. */
static const struct scheduler {
    const char *name, *sign;
    bool (*ask)(struct bfz_shard *shard, struct bfz_error *error);
} schedulers[] = {
    {"Slurm", "SLURM_ARRAY_TASK_ID", ask_slurm},
    {"Kubernetes", "JOB_COMPLETION_INDEX", ask_kubernetes},
    {"GitLab CI", "CI_NODE_INDEX", ask_gitlab},
    {"GitLab CI", "CI_NODE_TOTAL", ask_gitlab},
};

static bool ask(struct bfz_shard *shard, struct bfz_error *error)
{
    for (const struct scheduler *scheduler = schedulers; scheduler < schedulers + BFZ_COUNT_OF(schedulers);
         scheduler++) {
        if (!is_set(scheduler->sign))
            continue;
        if (!scheduler->ask(shard, error))
            return false;
        if (shard->count == 0)
            return bfz_fail(error, "--shard auto: %s does not say how many shards there are; use --shard auto/N",
                            scheduler->name);
        return shard->index < shard->count ||
               bfz_fail(error, "--shard auto: %s makes this shard %llu, but %llu shards count from 0 to %llu",
                        scheduler->name, (unsigned long long)shard->index, (unsigned long long)shard->count,
                        (unsigned long long)shard->count - 1);
    }
    return bfz_fail(error, "--shard auto needs a Slurm array (SLURM_ARRAY_TASK_ID), a Kubernetes indexed Job "
                           "(JOB_COMPLETION_INDEX) or a parallel GitLab job (CI_NODE_INDEX); else use --shard I/N");
}

bool bfz_resolve_shard(struct bfz_invocation *invocation, const char **value)
{
    struct bfz_shard shard = {0};
    if (bfz_bytes_start_with(bfz_bytes_from_text(*value), "auto/")) {
        if (!parse_count(*value + strlen("auto/"), &shard.count) || shard.count == 0)
            return bfz_fail(&invocation->error, "--shard auto/N takes the number of shards, not '%s'", *value);
    } else if (strcmp(*value, "auto") != 0) {
        return true;
    }
    if (!ask(&shard, &invocation->error))
        return false;
    char text[sizeof "4294967295/4294967295"];
    snprintf(text, sizeof text, "%u/%u", (unsigned)shard.index, (unsigned)shard.count);
    *value = (const char *)bfz_arena_copy(&invocation->arena, bfz_bytes_from_text(text)).data;
    return !invocation->arena.failed || bfz_fail_memory(&invocation->error);
}
