/* Keeps a run from getting stuck on one defect: cases like those that showed it are put off or dropped. */
#ifndef BFZ_CAMPAIGN_RESEMBLANCE_H
#define BFZ_CAMPAIGN_RESEMBLANCE_H

#include "core/cases/case.h"
#include "exchange/settings.h"

enum bfz_admission { BFZ_ADMIT, BFZ_PUT_OFF, BFZ_DROP };

/* All zeros but for the first two members is empty. */
struct bfz_resemblance {
    const struct bfz_protocol *protocol;
    const struct bfz_settings *settings;
    struct bfz_buffer likenesses, tallies;
    struct bfz_arena scratch;
};

/* Learns of a case that showed a finding, which has now been seen `count` times; finding 0 is slowness. A minimised
 * form teaches more, but only a case that was really run `is_crash` for the thresholds. */
void bfz_resemblance_learn(struct bfz_resemblance *resemblance, const struct bfz_case *test_case, uint32_t finding,
                           uint64_t count, bool is_crash);
enum bfz_admission bfz_resemblance_admit(struct bfz_resemblance *resemblance, const struct bfz_case *test_case);
/* Whether memory has run out. */
bool bfz_resemblance_failed(const struct bfz_resemblance *resemblance);
void bfz_resemblance_release(struct bfz_resemblance *resemblance);

#endif
