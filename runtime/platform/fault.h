/* How a process of the target has failed. */
#ifndef BFZ_PLATFORM_FAULT_H
#define BFZ_PLATFORM_FAULT_H

#include "platform/stack.h"

enum bfz_fault_kind {
    BFZ_FAULT_NONE,
    BFZ_FAULT_REPORT_BEGUN, /* a sanitizer is printing its report */
    BFZ_FAULT_REPORT,       /* it has done so, and the process has not ended yet */
    BFZ_FAULT_SIGNAL,
    BFZ_FAULT_ABORT, /* the signal with which a program ends itself */
    BFZ_FAULT_EXIT,
    BFZ_FAULT_CLEAN_EXIT,
    BFZ_FAULT_CANARY, /* the command of an injection probe has run */
    BFZ_FAULT_HANG,   /* a process for one case does not end */
};

struct bfz_fault {
    enum bfz_fault_kind kind;
    char name[32];    /* of a signal or an exit, as in "SIGSEGV" and "exit status 3" */
    int64_t at_us;    /* when it came, which is before its stack was read */
    bool is_survived; /* the program that the command names lives on, so that its clients may notice nothing */
    struct bfz_stack stack;
};

#endif
