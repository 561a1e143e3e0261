#include "core/basics/guess.h"

/* Edits between two words, a swap of neighbours being one and letter case none. */
static size_t distance_between(const char *a, const char *b)
{
    enum { LONGEST = 40 };
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    if (rows > LONGEST || columns > LONGEST)
        return SIZE_MAX;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0)
                best = BFZ_MIN(BFZ_MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + ((a[i - 1] | 0x20) != (b[j - 1] | 0x20)));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = BFZ_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void bfz_guess_offer(struct bfz_guess *guess, const char *word)
{
    size_t distance = distance_between(guess->typed, word);
    if (distance <= (strlen(guess->typed) + 2) / 3 && (!guess->best || distance < guess->distance)) {
        guess->best = word;
        guess->distance = distance;
    }
}
