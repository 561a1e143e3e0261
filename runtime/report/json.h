/* A report as one JSON object. */
#ifndef BFZ_REPORT_JSON_H
#define BFZ_REPORT_JSON_H

#include "record/json.h"
#include "report/export.h"

bfz_exporter bfz_export_json;

/* An object with the report's "requests", "refusals" and "shortfalls". `string_of` makes the record's own texts. */
json_t *bfz_json_tested(struct bfz_store *store, json_t *(*string_of)(struct bfz_bytes));

#endif
