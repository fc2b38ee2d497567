/* The kernel's counters of NFS mounts, which include every program on this machine. */
#pragma once

#include "reports/measure/nfs.h"
#include "reports/system/mount.h"

/* Empty samples for the NFS mounts among these. Mounts that share their counters get one. The
 * caller frees the array. */
struct nfs_samples nfs_find_counted(struct mounts mounts);
/* A reading of each of those, from the text of /proc/self/mountstats, which may be NULL. */
struct nfs_samples nfs_samples_parse(struct nfs_samples counted, const char *mountstats);
struct nfs_samples nfs_sample(struct nfs_samples counted);
