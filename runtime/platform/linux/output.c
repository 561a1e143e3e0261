/* Reads what the target prints, on a thread of its own so that the target never waits for the event loop. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "platform/linux/tracer.h"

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
        bool had_report = process->tail.report != BFZ_NO_REPORT;
        bfz_tail_add(&process->tail, bfz_bytes_of(chunk, (size_t)length));
        if (!had_report && process->tail.report != BFZ_NO_REPORT)
            bfz_process_note_fault(process, &(struct bfz_fault){.kind = BFZ_FAULT_SANITIZER});
        pthread_mutex_unlock(&process->lock);
    }
    return NULL;
}
