/* Where a run's cases come from: the selection, less what is recorded, skipped, put off or dropped. */
#ifndef BFZ_CAMPAIGN_SOURCE_H
#define BFZ_CAMPAIGN_SOURCE_H

#include "campaign/feedback.h"
#include "campaign/resemblance.h"
#include "campaign/screen.h"
#include "core/cases/cursor.h"
#include "record/store.h"

struct bfz_source {
    struct bfz_rig *rig;
    const struct bfz_selection *selection;
    const struct bfz_case *single; /* by --id, in place of the selection */
    struct bfz_resemblance *resemblance;
    struct bfz_feedback *feedback; /* NULL, or a search that takes turns with the selection */
    uint64_t turn;
    bool is_selection_over;
    struct bfz_cursor cursor;
    struct bfz_screen screen;
    struct bfz_buffer recorded; /* ranges of numbers, as the store lists them */
    bool is_last_pass;          /* nothing is put off any more */
    bool has_ended, is_limited;

    uint64_t produced, skipped, dropped; /* in this pass */
    uint64_t put_off;                    /* and not yet run */
};

/* The cases that `store` has are left out. */
BFZ_MUST_USE bool bfz_source_init(struct bfz_source *source, struct bfz_rig *rig, const struct bfz_selection *selection,
                                  const struct bfz_case *single, struct bfz_resemblance *resemblance,
                                  struct bfz_store *store);
void bfz_source_release(struct bfz_source *source);
/* NULL if it has ended, or has passed over so many cases that the event loop should have a turn. */
const struct bfz_case *bfz_source_next(struct bfz_source *source);
/* Whether a case that it has produced is still to be run now; if not, it is counted. */
bool bfz_source_admits(struct bfz_source *source, const struct bfz_case *test_case);
/* Goes through the selection again, for the cases that were put off. All others so far must be in `store`. */
void bfz_source_start_last_pass(struct bfz_source *source, struct bfz_store *store);

#endif
