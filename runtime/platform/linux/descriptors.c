#include "platform/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>

bool bfz_allow_descriptors(uint64_t count, struct bfz_error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return true;
    rlim_t needed = count;
    for (rlim_t fd = 0; fd < BFZ_MIN(needed, limit.rlim_max); fd++)
        needed += fcntl((int)fd, F_GETFD) >= 0;
    if (limit.rlim_cur >= needed || setrlimit(RLIMIT_NOFILE, &(struct rlimit){needed, limit.rlim_max}) == 0)
        return true;
    return bfz_fail(error, "this many cases in flight need %llu file descriptors, and the limit is %llu; see ulimit -n",
                    (unsigned long long)needed, (unsigned long long)limit.rlim_max);
}

uint64_t bfz_allow_spare_descriptors(uint64_t count)
{
    while (count > 0 && !bfz_allow_descriptors(count, &(struct bfz_error){0}))
        count = count * 3 / 4;
    return count;
}

void bfz_allow_most_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
