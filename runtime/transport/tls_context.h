/* A target's TLS options, as OpenSSL takes them, and the session that its connections resume. */
#ifndef BFZ_TRANSPORT_TLS_CONTEXT_H
#define BFZ_TRANSPORT_TLS_CONTEXT_H

#include <openssl/ssl.h>

#include "transport/transport.h"

/* The endpoint's `tls_state`. */
struct bfz_tls_context {
    SSL_CTX *shared;
    SSL_SESSION *session;
    unsigned failed_resumptions; /* since the last that worked */
    const char *server_name;     /* NULL to send none */
    struct bfz_buffer protocols; /* ALPN's, each after its length */
    char problem[256];           /* the last that a link had */
    unsigned reads_left;         /* in the present call */
};

bool bfz_tls_context_prepare(struct bfz_endpoint *endpoint, struct bfz_error *error);
void bfz_tls_context_release(struct bfz_endpoint *endpoint);
/* A connection that has yet to get its socket. NULL when memory runs out. */
SSL *bfz_tls_connection_new(const struct bfz_endpoint *endpoint, bool may_resume);
/* Whether the connection has asked to resume a session, and its handshake has not come to a good end. */
bool bfz_tls_is_resuming(const SSL *connection);
/* Call this when a handshake has come to a good end. */
void bfz_tls_note_handshake(SSL *connection);
/* Call this when a connection that is resuming goes no further. After a few such, no session is offered again. */
void bfz_tls_note_failed_resumption(struct bfz_tls_context *context);
void bfz_tls_forget_session(struct bfz_tls_context *context);
/* Why OpenSSL's last call failed. Its errors are cleared. */
const char *bfz_tls_reason(void);

#endif
