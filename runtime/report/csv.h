/* A record as CSV, with a row for each case. */
#ifndef BFZ_REPORT_CSV_H
#define BFZ_REPORT_CSV_H

#include "report/export.h"

bfz_exporter bfz_export_csv;

#endif
