/* json-c, with what version 0.13 lacks. */
#pragma once

#include <json-c/json.h>

#if JSON_C_VERSION_NUM >= (14 << 8)
#define JSON_LARGEST_COUNT UINT64_MAX
#else
#define JSON_LARGEST_COUNT INT64_MAX
#define JSON_TOKENER_VALIDATE_UTF8 0
#define json_tokener_error_parse_utf8_string UINT_MAX /* never returned */
#define json_tokener_get_parse_end(tokener) ((size_t)(tokener)->char_offset)
#define json_object_new_uint64(count) json_object_new_int64((int64_t)(count))
#define json_object_get_uint64(value) ((uint64_t)MAX(json_object_get_int64(value), 0))
#endif
