#include "platform/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

bool bfz_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

unsigned bfz_terminal_columns(FILE *stream)
{
    struct winsize size = {0};
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}
