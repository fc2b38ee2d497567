#include "workloads/models/checkpoint_sizes.h"

#include "config/base/units.h"

#include <math.h>

/* As MLPerf Storage gives them, at 14 bytes a parameter. */
const struct checkpoint_model checkpoint_models[] = {{"llama3-8b", 104.70},
                                                     {"llama3-70b", 911.21},
                                                     {"llama3-405b", 5292},
                                                     {"llama3-1t", 18e12 / GIB},
                                                     {0}};

const char *checkpoint_model_of(double bytes)
{
    for (const struct checkpoint_model *model = checkpoint_models; model->name; model++)
        if (fabs(bytes / GIB / model->gibibytes - 1) < 0.001)
            return model->name;
    return NULL;
}
