/* Deriving a point's figures and validity from what was counted. */
#pragma once

#include "reports/measure/point.h"

/* What one host's drives and NFS mounts did over the window. */
struct storage_work {
    struct drives drives;
    struct nfs_traffics nfs;
};

/* Leaves the devices, the clients and what follows them for the caller to fill. */
struct point point_from_measurement(const struct measurement *measurement);
/* From that client's own measurement. It has its `jobs` already. */
void client_add_figures(struct client_figures *client, const struct measurement *measurement);
