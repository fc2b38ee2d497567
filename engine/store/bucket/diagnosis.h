/* Why a request failed, in words that say what to do. No key, token or signature is among them. */
#pragma once

#include "engine/store/bucket/request.h"

/* Fills `error` with a refusal. Returns false. */
bool diagnose(const struct request *request, struct error *error);
/* Makes such a refusal a failure during the work, and puts what was being done before it. Returns
 * false. */
PRINTF_LIKE(2) bool diagnosis_fails(struct error *error, const char *doing_format, ...);

/* A copy of what a server said, cut short and without the secrets that it may repeat. */
char *diagnosis_quote(const struct bucket *bucket, const char *text);
