/* The recorded traffic as a capture. */
#ifndef BFZ_REPORT_PCAP_H
#define BFZ_REPORT_PCAP_H

#include "report/export.h"

bfz_exporter bfz_export_pcap;

#endif
