/* libxml2 before 2.12 hands its error handlers an error that is not const. */
#pragma once

#include <libxml/xmlerror.h>

#if LIBXML_VERSION >= 21200
typedef const xmlError xml_problem;
#else
typedef xmlError xml_problem;
#endif
