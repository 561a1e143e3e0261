#include "campaign/path_watch.h"

#include <stdlib.h>

#include "platform/clock.h"

/* Checks cost a few percent of the cases at most, and on a slow target still come about once a second. */
enum {
    FIRST_STREAK = 32,
    LONGEST_STREAK = 128,
    SLOW_STREAK = 8,
    TURN_CASES = 128,
    SLOW_TURN_CASES = 16,
    SLOW_US = 1000000
};

bool bfz_path_watch_init(struct bfz_path_watch *watch, uint32_t path_count)
{
    *watch =
        (struct bfz_path_watch){calloc(path_count, sizeof *watch->paths), path_count, .last_turn_us = bfz_now_us()};
    for (uint32_t path = 0; watch->paths && path < path_count; path++)
        watch->paths[path].longest_streak = FIRST_STREAK;
    return watch->paths != NULL;
}

void bfz_path_watch_release(struct bfz_path_watch *watch)
{
    free(watch->paths);
}

static bool is_streak_long(struct bfz_path_health *health, int64_t now_us)
{
    if (health->streak >= health->longest_streak) {
        health->longest_streak = BFZ_MIN(2 * health->longest_streak, LONGEST_STREAK);
        return true;
    }
    return health->streak >= SLOW_STREAK && now_us - health->streak_since_us >= SLOW_US;
}

static bool take_turn(struct bfz_path_watch *watch, int64_t now_us, uint32_t *due)
{
    bool is_slow = watch->cases_since_turn >= SLOW_TURN_CASES && now_us - watch->last_turn_us >= SLOW_US;
    if (watch->cases_since_turn < TURN_CASES && !is_slow)
        return false;
    watch->cases_since_turn = 0;
    watch->last_turn_us = now_us;
    for (uint32_t i = 0; i < watch->path_count; i++) {
        *due = watch->next_in_turn;
        watch->next_in_turn = (watch->next_in_turn + 1) % watch->path_count;
        if (watch->paths[*due].is_watched)
            return true;
    }
    return false;
}

bool bfz_path_watch_note_case(struct bfz_path_watch *watch, uint32_t path, bool got_through, int64_t sent_us,
                              uint32_t *due)
{
    struct bfz_path_health *health = &watch->paths[path];
    watch->cases_since_turn++;
    if (got_through) {
        health->streak = 0;
        health->worked_us = BFZ_MAX(health->worked_us, sent_us);
    } else if (health->is_watched) {
        if (health->streak == 0)
            health->streak_since_us = sent_us;
        health->streak++;
    }
    if (health->is_being_checked || !is_streak_long(health, sent_us))
        return take_turn(watch, sent_us, due);
    health->is_being_checked = true;
    *due = path;
    return true;
}

void bfz_path_watch_note_verified(struct bfz_path_watch *watch, uint32_t path, int64_t at_us)
{
    struct bfz_path_health *health = &watch->paths[path];
    health->verified_us = BFZ_MAX(health->verified_us, at_us);
    health->worked_us = BFZ_MAX(health->worked_us, at_us);
    health->streak = 0;
    health->is_being_checked = false;
}

void bfz_path_watch_note_restart(struct bfz_path_watch *watch, int64_t at_us)
{
    for (uint32_t path = 0; path < watch->path_count; path++)
        bfz_path_watch_note_verified(watch, path, at_us);
}

int64_t bfz_path_watch_verified_us(const struct bfz_path_watch *watch)
{
    int64_t oldest_us = BFZ_NEVER;
    for (uint32_t path = 0; path < watch->path_count; path++) {
        if (watch->paths[path].is_watched)
            oldest_us = BFZ_MIN(oldest_us, watch->paths[path].verified_us);
    }
    return oldest_us;
}
