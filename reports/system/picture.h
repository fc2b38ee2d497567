/* A user's diagram, as a record keeps it: {file, text, media-type, base64}. */
#pragma once

#include "config/base/fields.h"

/* Reads the image into the item. */
bool picture_attach(json_object *item, const char *path, struct error *error);
/* For an <img>, in which no script runs. NULL unless the item holds an image. */
char *picture_data_url(json_object *item);
