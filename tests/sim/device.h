/* The scripted target: it behaves as its scenario says, and keeps the truth about what it has done. */
#ifndef BFZ_TESTS_SIM_DEVICE_H
#define BFZ_TESTS_SIM_DEVICE_H

#include "scenario.h"

/* A connection, or a socket for datagrams. */
struct sim_link {
    struct sim_device *device;
    char request[24], reply[24]; /* waiting to be read; empty if there is none */
    enum { SIM_OPEN, SIM_HALF_CLOSED, SIM_ABANDONED } client;
    enum { SIM_SERVED, SIM_CLOSED, SIM_RESET, SIM_REFUSED } server;
    bool is_worked_on;
    bool is_logged_in;
    unsigned life; /* of the device, in which it was opened */
};

struct sim_device {
    enum { SIM_OFF, SIM_SERVING, SIM_STUCK } state;
    unsigned life;             /* counts its ends, so that what one life has planned does not happen in the next */
    struct bfz_buffer clients; /* struct sim_link *: the connections, in the order in which they came */
    unsigned busy;             /* messages and timers that it is working on */
    bool has_worked;           /* since it was last seen to have settled */
    unsigned admitted;
    int64_t shut_until_us;
    bool is_broken[SIM_REQUESTS];
    bool is_ill;
    unsigned hits[SIM_MOST_DEFECTS];
    bool is_armed[SIM_MOST_DEFECTS];
    unsigned stuck_in;
    /* Hears of a crash, as a tracer would. NULL for a device that runs elsewhere. */
    void (*on_crash)(void *context, unsigned defect);
    void *context;
};

/* What has really happened in a scenario, on all its devices. */
struct sim_truth {
    bool was_read[SIM_CASES];   /* by a device that was fit to act on it */
    bool was_any_set_off;       /* though it may not have gone off */
    int64_t last_shut_until_us; /* by its limit on the rate */
    unsigned fired[SIM_MOST_DEFECTS];
    int64_t last_fired_us[SIM_MOST_DEFECTS];
};

/* Forgets all devices. Both arguments must last. */
void sim_devices_begin(const struct sim_scenario *scenario, struct sim_truth *truth);
struct sim_device *sim_device_at(unsigned port);
/* It is off, and serves again once it has booted. */
void sim_device_reboot(struct sim_device *device);
void sim_device_switch_off(struct sim_device *device);

/* What a client does. */
void sim_device_connect(struct sim_link *link);
void sim_device_send(struct sim_link *link, struct bfz_bytes message);
/* It has closed its sending side, or the link. */
void sim_device_notice_close(struct sim_link *link);

#endif
