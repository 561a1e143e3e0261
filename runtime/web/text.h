/* Strings for the run page. */
#ifndef BFZ_WEB_TEXT_H
#define BFZ_WEB_TEXT_H

#include "record/json.h"

/* A string in which control characters and those that reorder text are spelled out. */
json_t *bfz_page_line(struct bfz_bytes text);
/* The same, with its line ends kept. */
json_t *bfz_page_lines(struct bfz_bytes text);
/* A case number is a string, since JavaScript's numbers end at 2^53. */
json_t *bfz_page_number(int64_t number);

#endif
