/* Mount entries: "/path", or "host:/path" for a folder on one client. The host may be an address,
 * as in "10.0.0.7:/path" or "[fd00::7]:/path". */
#pragma once

#include "config/base/error.h"

#define BUCKET_SCHEME "s3://"

/* A bucket can stand wherever a path can. Its scheme may be in any case. */
bool mount_path_is_bucket(const char *path);

/* Resolves a folder that exists here, so that a stored entry means the same from any folder. */
char *mount_entry_normalise(const char *entry);
const char *mount_entry_path(const char *entry);
/* The host that an entry names, as a copy, with an address spelt as inet_ntop does; NULL if none.
 */
char *mount_entry_host(const char *entry);
bool host_is_loopback(const char *name);
/* Whether two are the same address, or the same name with or without its domain. */
bool host_names_match(const char *name, const char *machine);

/* Appends the entries of a CLIENT_MOUNTPOINTS value: a list, or the name of a file of
 * "host /path" lines, which is also looked for in `rc_folder`. */
bool mount_entries_parse(const char *value, const char *rc_folder, struct strings *entries,
                         struct error *error);
