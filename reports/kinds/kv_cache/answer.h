/* How many requests a KV cache serves, in a buyer's words. */
#pragma once

#include "reports/sections/sections.h"

char *kv_conclude(const struct record *record);
void kv_answer(struct strings *sentences, struct sizing *sizing, const struct record *record);
void kv_add_headlines(xmlNode *section, const struct point *scored);
void kv_add_findings(xmlNode *section, const struct record *record);
void kv_advise(struct strings *advice, const struct record *record);
void kv_abridge(struct brief *brief, const struct record *record,
                const struct brief_context *context);
/* "llama3-8b", or "96 KiB a token". */
struct label kv_model_text(const struct stored_kv_cache *cache);
bool kv_played_quiet_stretch(const struct point *point);
/* For so many chunks of the window's requests. */
double kv_mb_per_s(const struct point *point, uint64_t chunks);
