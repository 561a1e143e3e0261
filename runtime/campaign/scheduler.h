/* Keeps one instance's cases in flight, and acts on the verdict on each. */
#ifndef BFZ_CAMPAIGN_SCHEDULER_H
#define BFZ_CAMPAIGN_SCHEDULER_H

#include "campaign/agenda.h"
#include "campaign/mode.h"
#include "campaign/path_watch.h"
#include "triage/findings.h"
#include "triage/leads.h"

struct bfz_scheduler;

struct bfz_scheduler_plan {
    struct bfz_agenda *agenda;
    struct bfz_path_watch *paths;
    struct bfz_findings *findings;
    struct bfz_leads *leads; /* gets the findings that replies show, for triage */
    enum bfz_instance_mode *mode;
    const _Atomic bool *is_paused; /* NULL, or set and cleared by any thread */
};

/* What the instance has to see to, once nothing is in flight. */
struct bfz_interlude {
    bool has_accused; /* some case is, or the target has faulted */
    bool is_restart_due;
    bool was_isolating; /* the last case ran by itself, with a probe after it */

    /* Of the doubt that the cases have cast. */
    bool was_refused;
    bool was_turned_away;
    bool lacked_room;     /* for a probe beside patient cases */
    bool doubts_path;     /* `path` has failed unmutated */
    bool was_misanswered; /* and not by silence */
    bool expects_lock;    /* behind a case that was run to see if it would */
    uint32_t path;
    struct bfz_flight flight; /* at the first accusation */

    int64_t answered_us; /* when the last exchange began that was answered */
};

/* NULL with the harness's error. */
struct bfz_scheduler *bfz_scheduler_new(const struct bfz_scheduler_plan *plan);
void bfz_scheduler_free(struct bfz_scheduler *scheduler);
/* Runs cases until there is something to see to, none are left, `last_start_us` has come, or the thread must stop. */
struct bfz_interlude bfz_scheduler_run(struct bfz_scheduler *scheduler, int64_t last_start_us);
/* The target is a new one. */
void bfz_scheduler_note_restart(struct bfz_scheduler *scheduler);
/* The target was well as soon as nothing was in flight, so it has no room for as much as was. */
void bfz_scheduler_ease_off(struct bfz_scheduler *scheduler, const struct bfz_interlude *interlude);

#endif
