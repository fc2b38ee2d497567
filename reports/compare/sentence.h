/* A judgement in plain words. */
#pragma once

#include "reports/judge/judge.h"

/* The caller frees both. */
char *sentence_of(const struct judgement *judgement, const struct matchup *matchup);
/* What would make an unknown verdict known. NULL for any other verdict. */
char *sentence_of_advice(const struct judgement *judgement);
