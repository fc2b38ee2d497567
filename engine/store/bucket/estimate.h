/* How many requests a point would send to a bucket, since clouds charge for them. */
#pragma once

#include "engine/store/store.h"

/* For storage that keeps up. The few dozen that look after the data set are left out. */
struct requests estimate_requests(const struct usage_forecast *forecast);
