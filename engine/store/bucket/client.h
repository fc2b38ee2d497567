/* Many requests under way on one thread, over connections that stay open. A request that meets a
 * passing fault is tried again after a pause, on the next endpoint. */
#pragma once

#include "engine/store/bucket/request.h"

struct client;

/* NULL, with errno set, if there are no descriptors for it. */
struct client *client_new(void);
/* Drops the requests under way, without calling them back. It takes NULL too. */
void client_free(struct client *client);

/* The request stays where it is until its `on_end`, which only client_attend calls. */
void client_start(struct client *client, struct request *request);
/* Moves the requests on. If none can move, it sleeps until one can, until client_wake, or until the
 * deadline. */
void client_attend(struct client *client, uint64_t deadline_ns);
/* From any thread. */
void client_wake(struct client *client);
/* Starts the request and waits for its end. Returns whether it succeeded. */
bool client_perform(struct client *client, struct request *request);

/* Of all clients in this process. */
struct bucket_traffic client_traffic(void);
