/* Random edits of a case, within a selection. */
#ifndef BFZ_SEARCH_VARY_H
#define BFZ_SEARCH_VARY_H

#include "core/basics/random.h"
#include "core/cases/selection.h"
#include "search/lexicon.h"

enum { BFZ_MOST_VARIED_EDITS = 20 };

/* Whether a field's bytes may be anything, unlike those of a `group`, a `simple` or a constant. */
bool bfz_is_free_form(const struct bfz_node *node);
/* Adds the edit as the last, without those that it contradicts or that are slow, and without the first if there is
 * no room. */
void bfz_vary_add(struct bfz_case *test_case, struct bfz_edit edit);
/* Adds the edits that make a field this word. */
void bfz_vary_add_word(struct bfz_case *test_case, uint32_t node, const struct bfz_word *word);
/* Adds a random edit, which changes the order of requests only `with_session`. */
void bfz_vary(const struct bfz_selection *selection, bool with_session, uint64_t *random, struct bfz_case *test_case);
bool bfz_vary_can_redraw(const struct bfz_case *test_case);
/* Draws the last edit's numbers afresh, if it can. */
void bfz_vary_last(const struct bfz_protocol *protocol, uint64_t *random, struct bfz_case *test_case);

#endif
