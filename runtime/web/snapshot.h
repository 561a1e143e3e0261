/* The run page as one file of HTML. */
#ifndef BFZ_WEB_SNAPSHOT_H
#define BFZ_WEB_SNAPSHOT_H

#include "report/export.h"

/* The export's context is a struct bfz_page. */
bfz_exporter bfz_export_page;

#endif
