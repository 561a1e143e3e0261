/* Decides when a path is tried unmutated during a run: when its cases stop getting through, and each in turn now and
 * then, since a case may break another path than its own. */
#ifndef BFZ_CAMPAIGN_PATH_WATCH_H
#define BFZ_CAMPAIGN_PATH_WATCH_H

#include "core/basics/bytes.h"

struct bfz_path_health {
    bool is_watched;
    bool is_flawed; /* its cases are delivered, but not even the valid request is accepted */
    bool is_being_checked;
    int64_t verified_us;     /* when it was last seen to work */
    int64_t worked_us;       /* that, or when the latest case went out that got through */
    unsigned streak;         /* of its cases that have not got through, since one did or it was verified */
    int64_t streak_since_us; /* when the first of those went out */
    unsigned longest_streak; /* that goes unchecked; it grows with each false alarm */
};

struct bfz_path_watch {
    struct bfz_path_health *paths;
    uint32_t path_count;
    uint32_t next_in_turn;
    unsigned cases_since_turn;
    int64_t last_turn_us;
};

/* No path is watched at first. Release it either way. */
BFZ_MUST_USE bool bfz_path_watch_init(struct bfz_path_watch *watch, uint32_t path_count);
void bfz_path_watch_release(struct bfz_path_watch *watch);

/* Notes a case that is over. True if the path `due` is to be checked now. */
bool bfz_path_watch_note_case(struct bfz_path_watch *watch, uint32_t path, bool got_through, int64_t sent_us,
                              uint32_t *due);
/* A valid exchange that began at `at_us` has worked. */
void bfz_path_watch_note_verified(struct bfz_path_watch *watch, uint32_t path, int64_t at_us);
/* The target is a new one, on which every path counts as verified. */
void bfz_path_watch_note_restart(struct bfz_path_watch *watch, int64_t at_us);
/* When the path that was verified longest ago was; BFZ_NEVER if none is watched. */
int64_t bfz_path_watch_verified_us(const struct bfz_path_watch *watch);

/* Whether a case that did not get through may have met a path that was not working. */
static inline bool bfz_path_watch_doubts(const struct bfz_path_watch *watch, uint32_t path, int64_t ended_us)
{
    return watch->paths[path].is_watched && ended_us >= watch->paths[path].worked_us;
}

#endif
