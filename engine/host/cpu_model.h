/* The name of the CPU. */
#pragma once

/* From the text of /proc/cpuinfo, which may be NULL. Returns a copy, or NULL if it does not say. */
char *cpu_model(const char *cpuinfo);
