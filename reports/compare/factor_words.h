/* A sweep's factors, and the settings to use, in plain words. The caller frees each sentence. */
#pragma once

#include "reports/compare/comparison.h"
#include "reports/formats/document.h"

/* Each is for a factor that has its verdict and its interactions. */
char *factor_sentence_of_mean(const struct factor *factor, const struct finding *pooled);
char *factor_sentence_of_objection(const struct factor *factor, const struct finding *pooled,
                                   const struct finding *objection, const struct matchup *objector);
/* Where all its pairs have one verdict, and that of this pair stands for them. */
char *factor_sentence_by_pair(const struct factor *factor, const struct judgement *judgement,
                              const struct matchup *matchup, size_t pairs);

/* With one axis, the factors only repeat the variants. */
static inline bool factors_are_shown(const struct comparison *comparison)
{
    return comparison->axes > 1 && comparison->factors.count;
}

void factors_add_answer(xmlNode *section, const struct comparison *comparison);
void factors_add_table(xmlNode *section, const struct comparison *comparison);
void factors_add_settings_to_use(xmlNode *root, const struct comparison *comparison);
