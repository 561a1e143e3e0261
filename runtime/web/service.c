#include "web/service.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "platform/threads.h"

enum { MAX_BODY_BYTES = 1024 };

struct bfz_page_service {
    struct event_base *base;
    struct bfz_web *web;
    int stop_pipe[2];
    struct event *stopper;
    struct bfz_thread thread;
    bool has_thread, has_given_up;
    void (*gives_up)(void);
};

static void end_loop(evutil_socket_t fd, short events, void *base)
{
    (void)fd, (void)events;
    event_base_loopbreak(base);
}

static void *serve(void *data)
{
    struct bfz_page_service *service = data;
    service->has_given_up = !bfz_web_serve(service->web);
    if (service->has_given_up)
        service->gives_up();
    return NULL;
}

static bool make_loop(struct bfz_page_service *service, struct bfz_error *error)
{
    if (pipe2(service->stop_pipe, O_CLOEXEC) == 0 && (service->base = event_base_new()))
        service->stopper = event_new(service->base, service->stop_pipe[0], EV_READ, end_loop, service->base);
    return (service->stopper && event_add(service->stopper, NULL) == 0) ||
           bfz_fail(error, "cannot serve the page: %s", strerror(errno));
}

static bool listen_near(struct bfz_page_service *service, struct bfz_page *page, uint16_t port, struct bfz_error *error)
{
    struct bfz_web_options options = {port, true, MAX_BODY_BYTES, bfz_page_routes, page};
    struct bfz_error all_taken = {0};
    service->web = bfz_web_new(service->base, &options, &all_taken);
    options.port = 0;
    return service->web || (service->web = bfz_web_new(service->base, &options, error));
}

struct bfz_page_service *bfz_page_service_start(struct bfz_page *page, uint16_t port, void (*gives_up)(void),
                                                struct bfz_error *error)
{
    struct bfz_page_service *service = malloc(sizeof *service);
    if (!service) {
        bfz_fail_memory(error);
        return NULL;
    }
    *service = (struct bfz_page_service){.stop_pipe = {-1, -1}, .gives_up = gives_up};
    service->has_thread = make_loop(service, error) && listen_near(service, page, port, error) &&
                          bfz_thread_start(&service->thread, serve, service, error);
    if (service->has_thread)
        return service;
    bfz_page_service_stop(service);
    return NULL;
}

uint16_t bfz_page_service_port(const struct bfz_page_service *service)
{
    return bfz_web_port(service->web);
}

bool bfz_page_service_stop(struct bfz_page_service *service)
{
    if (!service)
        return true;
    if (service->has_thread) {
        (void)!write(service->stop_pipe[1], "", 1);
        bfz_thread_join(&service->thread);
    }
    if (service->has_given_up)
        return false;
    bfz_web_free(service->web);
    if (service->stopper)
        event_free(service->stopper);
    if (service->base)
        event_base_free(service->base);
    for (size_t i = 0; i < BFZ_COUNT_OF(service->stop_pipe) && service->stop_pipe[i] >= 0; i++)
        close(service->stop_pipe[i]);
    free(service);
    return true;
}
