/* Notices a client that has died or hangs, for which the others would otherwise wait for ever.
 * A thread of its own exchanges signs of life between the leader and each other client. */
#pragma once

#include <stdint.h>

/* All clients call it together. `on_loss` gets a message that names the client, and must not
 * return. It is called on the leader or, if the leader is the one that was lost, on the others. */
void liveness_start(uint64_t timeout_ns, void (*on_loss)(const char *message));

/* Call it again and again while an op on this client's storage has not returned. */
void liveness_note_stuck(const char *what, uint64_t since_ns);

/* A sync may take any time, so it does not show whether the storage still answers. While one lasts,
 * call liveness_try_storage again and again: it asks each folder that was added for its free space.
 */
void liveness_add_folder(const char *path);
void liveness_try_storage(void);
