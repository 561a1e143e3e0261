#include "platform/linux/output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "platform/clock.h"
#include "platform/linux/process_tree.h"

void *bfz_output_run(void *data)
{
    enum { CHUNK_BYTES = 64 << 10, MOST_AFTER_QUIT = 32 };
    struct bfz_process *process = data;
    struct pollfd sources[] = {{process->output[0], POLLIN, 0}, {process->quit, POLLIN, 0}};
    uint8_t chunk[CHUNK_BYTES];
    for (int after_quit = 0; after_quit < MOST_AFTER_QUIT; after_quit += sources[1].revents != 0) {
        if (poll(sources, BFZ_COUNT_OF(sources), -1) < 0 && errno == EINTR)
            continue;
        ssize_t length = sources[0].revents ? read(sources[0].fd, chunk, sizeof chunk) : 0;
        if (length <= 0)
            break;
        pthread_mutex_lock(&process->lock);
        enum bfz_report_stage before = process->tail.report;
        bfz_tail_add(&process->tail, bfz_bytes_of(chunk, (size_t)length));
        enum bfz_fault_kind kind = process->tail.report == BFZ_REPORTING ? BFZ_FAULT_REPORT_BEGUN : BFZ_FAULT_REPORT;
        if (process->tail.report != before)
            bfz_tree_note_fault(process, &(struct bfz_fault){.kind = kind, .at_us = bfz_now_us(), .is_survived = true});
        pthread_mutex_unlock(&process->lock);
    }
    return NULL;
}
