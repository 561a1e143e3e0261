/* A record as JUnit XML. */
#ifndef BFZ_REPORT_JUNIT_H
#define BFZ_REPORT_JUNIT_H

#include "report/export.h"

/* A failure for each finding, an error for what stayed untested, and a test for the run itself. */
bfz_exporter bfz_export_junit;

#endif
