#include "transport/tls_context.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdlib.h>

#include "transport/query.h"

enum { MOST_FAILED_RESUMPTIONS = 3 };

const char *bfz_tls_reason(void)
{
    unsigned long code = ERR_peek_error();
    const char *reason = ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return reason ? reason : "an unknown error";
}

static bool is_server(const struct bfz_endpoint *endpoint)
{
    return endpoint->transport->role == BFZ_LISTENS;
}

static const SSL_METHOD *method_of(const struct bfz_endpoint *endpoint)
{
    if (endpoint->transport->is_datagram)
        return DTLS_client_method();
    return is_server(endpoint) ? TLS_server_method() : TLS_client_method();
}

static bool set_version(const struct bfz_endpoint *endpoint, SSL_CTX *shared, struct bfz_error *error)
{
    static const struct {
        const char *name;
        int numbers[2]; /* TLS's and DTLS's */
    } versions[] = {{"1.0", {TLS1_VERSION, DTLS1_VERSION}},
                    {"1.1", {TLS1_1_VERSION}},
                    {"1.2", {TLS1_2_VERSION, DTLS1_2_VERSION}},
                    {"1.3", {TLS1_3_VERSION}}};
    const char *name = bfz_query_text(endpoint, "version");
    bool is_datagram = endpoint->transport->is_datagram;
    int number = 0;
    for (size_t i = 0; name && i < BFZ_COUNT_OF(versions); i++)
        number = strcmp(name, versions[i].name) == 0 ? versions[i].numbers[is_datagram] : number;
    if (name && !number)
        return bfz_fail(error, "?version must be %s", is_datagram ? "1.0 or 1.2" : "1.0, 1.1, 1.2 or 1.3");
    /* What is fuzzed is often old. */
    if (name || bfz_query_text(endpoint, "insecure")) {
        SSL_CTX_set_security_level(shared, 0);
        SSL_CTX_set_options(shared, SSL_OP_LEGACY_SERVER_CONNECT);
        SSL_CTX_set_min_proto_version(shared, number);
        SSL_CTX_set_max_proto_version(shared, number);
    }
    return true;
}

/* Without this, OpenSSL would ask at the terminal. */
static int no_password(char *out, int size, int writing, void *data)
{
    (void)out, (void)size, (void)writing, (void)data;
    return -1;
}

static bool set_identity(const struct bfz_endpoint *endpoint, SSL_CTX *shared, struct bfz_error *error)
{
    const char *certificate = bfz_query_text(endpoint, "cert");
    const char *key = bfz_query_text(endpoint, "key");
    if (!certificate && is_server(endpoint))
        return bfz_fail(error, "to listen with TLS, give ?cert=FILE&key=FILE; this makes both: openssl req -x509 "
                               "-newkey rsa:2048 -nodes -subj /CN=localhost -out cert.pem -keyout key.pem");
    if (!certificate)
        return !key || bfz_fail(error, "?key needs ?cert");
    key = key ? key : certificate;
    SSL_CTX_set_default_passwd_cb(shared, no_password);
    if (SSL_CTX_use_certificate_chain_file(shared, certificate) != 1)
        return bfz_fail(error, "cannot use '%s' as a PEM certificate: %s", certificate, bfz_tls_reason());
    if (SSL_CTX_use_PrivateKey_file(shared, key, SSL_FILETYPE_PEM) != 1 || SSL_CTX_check_private_key(shared) != 1)
        return bfz_fail(error, "cannot use '%s' as the certificate's key, in PEM with no password: %s", key,
                        bfz_tls_reason());
    return true;
}

/* The certificate must be for ?sni, or else for the host. An address is never sent as a server name. */
static bool set_name(const struct bfz_endpoint *endpoint, struct bfz_tls_context *context, struct bfz_error *error)
{
    X509_VERIFY_PARAM *wanted = SSL_CTX_get0_param(context->shared);
    const char *name = bfz_query_text(endpoint, "sni") ? bfz_query_text(endpoint, "sni") : endpoint->host;
    if (is_server(endpoint))
        return name == endpoint->host || bfz_fail(error, "?sni is a client's option, and this target listens");
    if (!*name || X509_VERIFY_PARAM_set1_ip_asc(wanted, name) == 1)
        return true;
    context->server_name = name;
    return (strlen(name) <= TLSEXT_MAXLEN_host_name && X509_VERIFY_PARAM_set1_host(wanted, name, 0) == 1) ||
           bfz_fail(error, "?sni is too long for a host's name");
}

static bool set_trust(const struct bfz_endpoint *endpoint, SSL_CTX *shared, struct bfz_error *error)
{
    const char *authority = bfz_query_text(endpoint, "ca");
    bool is_insecure = bfz_query_text(endpoint, "insecure");
    if (authority && is_insecure)
        return bfz_fail(error, "give ?ca or ?insecure, not both");
    if (is_insecure || (is_server(endpoint) && !authority))
        return true;
    SSL_CTX_set_verify(shared, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    if (!authority)
        return SSL_CTX_set_default_verify_paths(shared) == 1 || bfz_fail_memory(error);
    /* The file may hold the peer's own certificate, without its issuer's. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(shared), X509_V_FLAG_PARTIAL_CHAIN);
    return SSL_CTX_load_verify_file(shared, authority) == 1 ||
           bfz_fail(error, "cannot use '%s' as PEM certificates to trust: %s", authority, bfz_tls_reason());
}

static int choose_protocol(SSL *connection, const uint8_t **chosen, uint8_t *length, const uint8_t *offered,
                           unsigned offered_length, void *data)
{
    const struct bfz_buffer *own = data;
    (void)connection;
    return SSL_select_next_proto((uint8_t **)chosen, length, own->data, (unsigned)own->length, offered,
                                 offered_length) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_NOACK;
}

static bool set_protocols(const struct bfz_endpoint *endpoint, struct bfz_tls_context *context, struct bfz_error *error)
{
    struct bfz_buffer *protocols = &context->protocols;
    for (const char *name = bfz_query_text(endpoint, "alpn"); name;) {
        size_t length = strcspn(name, ",");
        if (length == 0 || length > UINT8_MAX)
            return bfz_fail(error, "?alpn takes names of 1 to 255 bytes, parted by commas");
        bfz_buffer_add_byte(protocols, (uint8_t)length);
        bfz_buffer_append(protocols, name, length);
        name = name[length] ? name + length + 1 : NULL;
    }
    if (protocols->length)
        SSL_CTX_set_alpn_select_cb(context->shared, choose_protocol, protocols);
    /* This call alone returns 0 for success. */
    return (!protocols->failed &&
            SSL_CTX_set_alpn_protos(context->shared, protocols->data, (unsigned)protocols->length) == 0) ||
           bfz_fail_memory(error);
}

/* OpenSSL spoils a session once TLS 1.3 has used it, or its connection has ended badly, as ours often do. So a
 * connection only ever has a copy of the one that is kept. */
static int keep_session(SSL *connection, SSL_SESSION *session)
{
    struct bfz_tls_context *context = SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection));
    bfz_tls_forget_session(context);
    if (context->failed_resumptions < MOST_FAILED_RESUMPTIONS)
        context->session = SSL_SESSION_dup(session);
    return 0;
}

void bfz_tls_forget_session(struct bfz_tls_context *context)
{
    SSL_SESSION_free(context->session);
    context->session = NULL;
}

/* A connection has its context as application data for as long as it is resuming. */
bool bfz_tls_is_resuming(const SSL *connection)
{
    return SSL_get_app_data(connection) != NULL;
}

void bfz_tls_note_handshake(SSL *connection)
{
    struct bfz_tls_context *context = SSL_get_app_data(connection);
    if (!context)
        return;
    context->failed_resumptions = 0;
    SSL_set_app_data(connection, NULL);
}

void bfz_tls_note_failed_resumption(struct bfz_tls_context *context)
{
    /* Connections that fail together, as when the server dies, count once. */
    if (context->session)
        context->failed_resumptions++;
    bfz_tls_forget_session(context);
}

static void set_resumption(const struct bfz_endpoint *endpoint, struct bfz_tls_context *context)
{
    static const uint8_t name[] = "bfz";
    if (bfz_query_text(endpoint, "no_resume")) {
        SSL_CTX_set_session_cache_mode(context->shared, SSL_SESS_CACHE_OFF);
        SSL_CTX_set_options(context->shared, SSL_OP_NO_TICKET);
        SSL_CTX_set_num_tickets(context->shared, 0);
    } else if (is_server(endpoint)) {
        SSL_CTX_set_session_id_context(context->shared, name, sizeof name);
    } else {
        SSL_CTX_set_app_data(context->shared, context);
        SSL_CTX_set_session_cache_mode(context->shared, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
        SSL_CTX_sess_set_new_cb(context->shared, keep_session);
    }
}

bool bfz_tls_context_prepare(struct bfz_endpoint *endpoint, struct bfz_error *error)
{
    struct bfz_tls_context *context = endpoint->tls_state = calloc(1, sizeof *context);
    if (!context)
        return bfz_fail_memory(error);
    SSL_CTX *shared = SSL_CTX_new(method_of(endpoint));
    context->shared = shared;
    if (!shared)
        return bfz_fail(error, "cannot set up TLS: %s", bfz_tls_reason());
    SSL_CTX_set_options(shared, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(shared, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(shared, 1);
    set_resumption(endpoint, context);
    return set_version(endpoint, shared, error) && set_identity(endpoint, shared, error) &&
           set_name(endpoint, context, error) && set_trust(endpoint, shared, error) &&
           set_protocols(endpoint, context, error);
}

void bfz_tls_context_release(struct bfz_endpoint *endpoint)
{
    struct bfz_tls_context *context = endpoint->tls_state;
    SSL_SESSION_free(context->session);
    SSL_CTX_free(context->shared);
    bfz_buffer_release(&context->protocols);
    free(context);
}

SSL *bfz_tls_connection_new(const struct bfz_endpoint *endpoint, bool may_resume)
{
    struct bfz_tls_context *context = endpoint->tls_state;
    SSL *connection = SSL_new(context->shared);
    if (!connection)
        return NULL;
    SSL_SESSION *session = may_resume && context->session ? SSL_SESSION_dup(context->session) : NULL;
    if (session && SSL_set_app_data(connection, context))
        SSL_set_session(connection, session);
    SSL_SESSION_free(session);
    if (context->server_name)
        SSL_set_tlsext_host_name(connection, context->server_name);
    if (is_server(endpoint))
        SSL_set_accept_state(connection);
    else
        SSL_set_connect_state(connection);
    return connection;
}
