#include "platform/program.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* Else a record or a socket would take a closed stream's number, and get its text. Writes to it still fail. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
    }
}

void bfz_program_prepare(void)
{
    signal(SIGXFSZ, SIG_IGN);
    fill_closed_streams();
}

void bfz_program_outlive_readers(void)
{
    signal(SIGPIPE, SIG_IGN);
}

void bfz_program_watch_children(void)
{
    signal(SIGCHLD, SIG_DFL);
}
