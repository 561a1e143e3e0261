/* Tries the paths of a run unmutated before its cases, and says which do not work. */
#ifndef BFZ_CAMPAIGN_SURVEY_H
#define BFZ_CAMPAIGN_SURVEY_H

#include "campaign/path_watch.h"
#include "campaign/source.h"
#include "campaign/worklist.h"
#include "oracle/symptom.h"

/* Each path is tried twice, since what one does may change how it or another is answered. */
enum bfz_survey_round { BFZ_FIRST_ROUND, BFZ_SECOND_ROUND, BFZ_LAST_CHANCE };

struct bfz_survey {
    struct bfz_harness *harness;
    struct bfz_source *source;
    struct bfz_worklist *work;
    struct bfz_path_watch *paths;
    bool speaks; /* only one instance does */
};

/* Tries a path if that round is for it. The last chance is for those that are down. True with a symptom if the target
 * fails meanwhile; it is then down. */
bool bfz_survey_path(const struct bfz_survey *survey, uint32_t path, enum bfz_survey_round round,
                     struct bfz_symptom *symptom);

#endif
