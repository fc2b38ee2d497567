/* Holding a person's words against a value that was measured. People abbreviate and annotate, so
 * each of these objects only where the two cannot both be true. */
#pragma once

#include <stdbool.h>

/* "SMT" is "smt", and "/proc/sys/vm/swappiness" or "Swappiness" is "vm.swappiness". */
bool claim_names(const char *stated, const char *measured);
/* "Enabled" fits "on", and "4096K (default 128K)" fits "4 MiB". */
bool claim_fits_value(const char *stated, const char *measured);
/* An operating system or a CPU, by its maker and the words that have digits: "Linux 6.8" fits
 * "Linux 6.8.0-45". */
bool claim_fits_product(const char *stated, const char *measured);
/* Whether it has one of the words, which are in lower case and separated by spaces. */
bool claim_mentions(const char *text, const char *words);
/* The first mount option among the words that the mount's `options` rule out, or NULL. In prose,
 * words such as "sync" are not taken for options. */
char *claim_wrong_option(const char *words, bool is_prose, const char *options);
/* The level that it names, as in "RAID-0"; -1 for none. */
int claim_raid_level(const char *text);
