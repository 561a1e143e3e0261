#include "device.h"

#include <stdio.h>
#include <stdlib.h>

#include "world.h"

enum { WATCHDOG_US = 8000000, NO_CASE = SIM_CASES };

static const struct sim_scenario *scenario;
static struct sim_truth *truth;
static struct bfz_buffer devices; /* struct sim_device *, by port */

void sim_devices_begin(const struct sim_scenario *new_scenario, struct sim_truth *new_truth)
{
    BFZ_EACH (struct sim_device *, device, devices) {
        bfz_buffer_release(&(*device)->clients);
        free(*device);
    }
    devices.length = 0;
    scenario = new_scenario;
    truth = new_truth;
}

struct sim_device *sim_device_at(unsigned port)
{
    while (BFZ_LENGTH(struct sim_device *, devices) <= port) {
        struct sim_device *device = calloc(1, sizeof *device);
        bfz_buffer_append(&devices, &device, sizeof(struct sim_device *));
    }
    return *BFZ_AT(struct sim_device *, devices, port);
}

void sim_device_switch_off(struct sim_device *device)
{
    BFZ_EACH (struct sim_link *, link, device->clients)
        (*link)->server = SIM_RESET;
    device->clients.length = 0;
    *device = (struct sim_device){SIM_OFF, device->life + 1, device->clients, .on_crash = device->on_crash,
                                  .context = device->context};
    sim_wake(&sim_io);
}

static void finish_booting(void *subject, uint64_t life)
{
    struct sim_device *device = subject;
    if (device->life == life)
        device->state = SIM_SERVING;
}

void sim_device_reboot(struct sim_device *device)
{
    sim_log("        the target reboots");
    sim_device_switch_off(device);
    sim_after(scenario->boot_us, finish_booting, device, device->life);
}

static void bite(void *subject, uint64_t life)
{
    struct sim_device *device = subject;
    if (device->life == life)
        sim_device_reboot(device);
}

static bool is_live(const struct sim_link *link)
{
    return link->device->state == SIM_SERVING && link->life == link->device->life;
}

static void look_again(void *subject, uint64_t life);

static void hang_up(struct sim_link *link)
{
    struct sim_device *device = link->device;
    size_t kept = 0;
    if (scenario->is_datagram || link->server != SIM_SERVED)
        return;
    link->server = SIM_CLOSED;
    BFZ_EACH (struct sim_link *, other, device->clients) {
        if (*other != link)
            *BFZ_AT(struct sim_link *, device->clients, kept++) = *other;
    }
    device->clients.length = kept * sizeof(struct sim_link *);
    if (scenario->traffic == SIM_COOLS_DOWN)
        device->shut_until_us = bfz_now_us() + scenario->pause_us;
    sim_after(1, look_again, device, device->life);
    sim_wake(&sim_io);
}

static bool is_lost(void)
{
    return scenario->traffic == SIM_LOSSY && sim_chance(scenario->loss_percent);
}

static void reply(struct sim_link *link, const char *text)
{
    if (is_lost())
        sim_log("        a reply is lost");
    else
        snprintf(link->reply, sizeof link->reply, "%s\n", text);
    sim_wake(&sim_io);
}

static void fire(struct sim_link *link, unsigned index)
{
    const struct sim_defect *defect = &scenario->defects[index];
    struct sim_device *device = link->device;
    bool is_crash = defect->effect == SIM_CRASH || defect->effect == SIM_WORKER_CRASH;
    sim_log("        DEFECT %u", index);
    truth->fired[index]++;
    /* No one can see that a path is broken while every client is turned away. */
    if (defect->effect != SIM_BREAKAGE || bfz_now_us() >= device->shut_until_us)
        truth->last_fired_us[index] = bfz_now_us();
    if (is_crash && device->on_crash)
        device->on_crash(device->context, index);
    switch (defect->effect) {
    case SIM_CRASH:
        if (scenario->home == SIM_WATCHDOG)
            sim_device_reboot(device);
        else
            sim_device_switch_off(device);
        break;
    case SIM_WORKER_CRASH:
        hang_up(link);
        break;
    case SIM_HANG:
        device->state = SIM_STUCK;
        device->stuck_in = index;
        if (scenario->home == SIM_WATCHDOG)
            sim_after(WATCHDOG_US, bite, device, device->life);
        break;
    case SIM_BREAKAGE:
        device->is_broken[defect->first_case / SIM_WORDS] = true;
        break;
    case SIM_LEAK:
        snprintf(link->reply, sizeof link->reply, "OK secret\n");
        sim_wake(&sim_io);
        break;
    default:
        device->is_ill = true;
    }
}

/* The device is done with a link's message. */
static void end_work(struct sim_link *link)
{
    link->is_worked_on = false;
    link->device->busy--;
    link->device->has_worked = true;
    sim_after(1, look_again, link->device, link->device->life);
}

static void fire_later(void *subject, uint64_t index)
{
    struct sim_link *link = subject;
    if (!is_live(link))
        return;
    link->device->busy--;
    fire(link, (unsigned)index);
}

static void fire_after_work(void *subject, uint64_t index)
{
    struct sim_link *link = subject;
    const struct sim_defect *defect = &scenario->defects[index];
    if (!is_live(link))
        return;
    end_work(link);
    if (defect->timing == SIM_IF_CLIENT_WAITS && link->client != SIM_OPEN && !scenario->is_datagram)
        return;
    if (defect->effect == SIM_BREAKAGE || defect->effect == SIM_ILL_HEALTH)
        reply(link, "ERR");
    fire(link, (unsigned)index);
}

static void answer_late(void *subject, uint64_t unused)
{
    struct sim_link *link = subject;
    (void)unused;
    if (!is_live(link))
        return;
    end_work(link);
    reply(link, "OK");
}

static void keep_working(struct sim_link *link, int64_t for_us, sim_event_fn *then, uint64_t detail)
{
    link->is_worked_on = true;
    link->device->busy++;
    sim_after(for_us, then, link, detail);
}

static bool is_set_off(struct sim_device *device, unsigned index, unsigned test_case)
{
    const struct sim_defect *defect = &scenario->defects[index];
    if (test_case == defect->arming_case)
        device->is_armed[index] = true;
    if (!sim_is_trigger(defect, test_case) || (defect->needs_arming && !device->is_armed[index]))
        return false;
    return ++device->hits[index] >= defect->needed && sim_chance(defect->percent);
}

static void set_off(struct sim_link *link, unsigned index)
{
    const struct sim_defect *defect = &scenario->defects[index];
    truth->was_any_set_off = true;
    if (defect->timing == SIM_BEFORE_REPLY || defect->timing == SIM_IF_CLIENT_WAITS) {
        keep_working(link, defect->delay_us, fire_after_work, index);
        return;
    }
    if (defect->timing == SIM_AFTER_REPLY)
        reply(link, "OK");
    else
        hang_up(link);
    link->device->busy++;
    sim_after(defect->delay_us, fire_later, link, index);
}

static void respond(struct sim_link *link, unsigned test_case)
{
    unsigned set_off_by = SIM_MOST_DEFECTS;
    truth->was_read[test_case] = true;
    for (unsigned i = 0; i < scenario->defect_count; i++) {
        if (is_set_off(link->device, i, test_case))
            set_off_by = i;
    }
    if (set_off_by < SIM_MOST_DEFECTS) {
        set_off(link, set_off_by);
        return;
    }
    switch (scenario->responses[test_case]) {
    case SIM_ACCEPTS:
        reply(link, "OK");
        break;
    case SIM_REJECTS:
        reply(link, "ERR");
        break;
    case SIM_HANGS_UP:
        hang_up(link);
        break;
    case SIM_DAWDLES:
        keep_working(link, scenario->dawdle_us, answer_late, 0);
        break;
    case SIM_IGNORES:
        break;
    }
}

static void read_request(void *subject, uint64_t unused)
{
    struct sim_link *link = subject;
    enum sim_request request = 0;
    (void)unused;
    if (!is_live(link))
        return;
    end_work(link);
    while (strncmp(link->request, sim_verbs[request], strlen(sim_verbs[request])) != 0)
        request++;
    const char *word = link->request + strlen(sim_verbs[request]) + 1;
    unsigned test_case = *word == '-' ? NO_CASE : request * SIM_WORDS + (unsigned)strtol(word, NULL, 10);
    bool is_allowed = link->is_logged_in || request == SIM_PING || request == SIM_LOGIN;
    sim_log("        reads '%.*s'%s", (int)strlen(link->request) - 1, link->request,
            link->client == SIM_OPEN ? "" : " and the end");
    link->request[0] = 0;
    if (link->device->is_broken[request] || !is_allowed) {
        reply(link, "ERR");
    } else if (test_case == NO_CASE) {
        link->is_logged_in = link->is_logged_in || request == SIM_LOGIN;
        reply(link, "OK");
    } else {
        respond(link, test_case);
    }
}

static void start_reading(struct sim_link *link)
{
    keep_working(link, scenario->latency_us, read_request, 0);
}

/* A serial device sees only its first client. */
static void look_again(void *subject, uint64_t life)
{
    struct sim_device *device = subject;
    if (device->life != life || device->state != SIM_SERVING)
        return;
    for (size_t i = 0; i < BFZ_LENGTH(struct sim_link *, device->clients) && (i == 0 || !scenario->is_serial); i++) {
        struct sim_link *link = *BFZ_AT(struct sim_link *, device->clients, i);
        if (!link->is_worked_on && link->request[0])
            start_reading(link);
        else if (!link->is_worked_on && link->client != SIM_OPEN)
            hang_up(link);
    }
}

static bool admits(struct sim_device *device)
{
    size_t clients = BFZ_LENGTH(struct sim_link *, device->clients);
    if (bfz_now_us() < device->shut_until_us)
        return false;
    if (scenario->traffic == SIM_FEW_CLIENTS && clients >= scenario->most_clients)
        return false;
    if (scenario->traffic == SIM_RATE_LIMITED && ++device->admitted % scenario->burst == 0)
        truth->last_shut_until_us = device->shut_until_us = bfz_now_us() + scenario->pause_us;
    return true;
}

void sim_device_connect(struct sim_link *link)
{
    struct sim_device *device = link->device;
    link->life = device->life;
    if (scenario->is_datagram)
        return;
    if (device->state == SIM_OFF) {
        link->server = SIM_REFUSED;
    } else if (device->state == SIM_SERVING && !admits(device)) {
        sim_log("        turns a client away");
        link->server = SIM_CLOSED;
    } else {
        bfz_buffer_append(&device->clients, &link, sizeof(struct sim_link *));
    }
}

static void send_datagram(struct sim_link *link, struct bfz_bytes message)
{
    struct sim_device *device = link->device;
    if (link->life != device->life) {
        link->life = device->life;
        link->is_logged_in = false;
    }
    if (device->state == SIM_OFF && !scenario->is_silent_when_down) {
        link->server = SIM_REFUSED;
    } else if (device->state != SIM_SERVING || link->request[0] || is_lost() || !admits(device)) {
        sim_log("        misses '%.*s'", (int)message.length - 1, (const char *)message.data);
    } else {
        *bfz_bytes_put((uint8_t *)link->request, message) = 0;
        start_reading(link);
    }
}

void sim_device_send(struct sim_link *link, struct bfz_bytes message)
{
    if (scenario->is_datagram) {
        send_datagram(link, message);
    } else if (link->server == SIM_SERVED) {
        *bfz_bytes_put((uint8_t *)link->request, message) = 0;
        sim_after(1, look_again, link->device, link->life);
    }
}

void sim_device_notice_close(struct sim_link *link)
{
    if (!scenario->is_datagram)
        sim_after(1, look_again, link->device, link->life);
}
