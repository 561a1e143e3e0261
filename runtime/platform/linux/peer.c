#include "platform/linux/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ends {
    struct sockaddr_in ours, theirs;
};

/* A socket that has been closed has no inode, and its user reads as root. */
struct owner {
    uid_t user;
    unsigned long inode;
};

static bool ask_kernel(const struct ends *ends, struct owner *out)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {{.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
                  {.sdiag_family = AF_INET,
                   .sdiag_protocol = IPPROTO_TCP,
                   .idiag_states = ~0U,
                   .id = {.idiag_sport = ends->theirs.sin_port,
                          .idiag_dport = ends->ours.sin_port,
                          .idiag_src = {ends->theirs.sin_addr.s_addr},
                          .idiag_dst = {ends->ours.sin_addr.s_addr},
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool is_answered = send(kernel, &question, sizeof question, 0) == sizeof question &&
                       recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer;
    close(kernel);
    *out = (struct owner){answer.body.idiag_uid, answer.body.idiag_inode};
    /* If the connection is gone, the answer may be about a socket that listens on the same port. */
    return is_answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
           answer.body.id.idiag_dport == ends->ours.sin_port;
}

/* `prefix` is what the table writes before an IPv4 address. */
static bool search_table(const char *path, const char *prefix, const struct ends *ends, struct owner *out)
{
    char wanted[96];
    char line[256];
    char user[16];
    char inode[24];
    bool is_found = false;
    FILE *table = fopen(path, "re");
    if (!table)
        return false;
    snprintf(wanted, sizeof wanted, ": %s%08X:%04X %s%08X:%04X ", prefix, ends->theirs.sin_addr.s_addr,
             ntohs(ends->theirs.sin_port), prefix, ends->ours.sin_addr.s_addr, ntohs(ends->ours.sin_port));
    while (!is_found && fgets(line, sizeof line, table)) {
        const char *row = strstr(line, wanted);
        is_found = row && sscanf(row + strlen(wanted), "%*s %*s %*s %*s %15s %*s %23s", user, inode) == 2;
    }
    fclose(table);
    if (is_found)
        *out = (struct owner){(uid_t)strtoul(user, NULL, 10), strtoul(inode, NULL, 10)};
    return is_found;
}

/* For kernels and sandboxes without sock_diag. It is slow while a run has many sockets in TIME_WAIT. */
static bool search_tables(const struct ends *ends, struct owner *out)
{
    char mapped[sizeof "0000000000000000FFFF0000"];
    snprintf(mapped, sizeof mapped, "%016X%08X", 0U, htonl(0xffff));
    return search_table("/proc/net/tcp", "", ends, out) || search_table("/proc/net/tcp6", mapped, ends, out);
}

bool bfz_peer_user(int connection, uid_t *out)
{
    struct ends ends = {0};
    struct owner owner = {0};
    if (getsockname(connection, (struct sockaddr *)&ends.ours, &(socklen_t){sizeof ends.ours}) != 0 ||
        getpeername(connection, (struct sockaddr *)&ends.theirs, &(socklen_t){sizeof ends.theirs}) != 0)
        return false;
    if (!ask_kernel(&ends, &owner) && !search_tables(&ends, &owner))
        return false;
    *out = owner.user;
    return owner.inode != 0;
}
