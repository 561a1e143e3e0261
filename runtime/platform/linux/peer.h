/* Which user is at the other end of a TCP connection within this machine. */
#ifndef BFZ_PLATFORM_LINUX_PEER_H
#define BFZ_PLATFORM_LINUX_PEER_H

#include <stdbool.h>
#include <sys/types.h>

/* `connection` is an IPv4 socket. False if the kernel does not tell, or no process has the other end open. */
bool bfz_peer_user(int connection, uid_t *out);

#endif
