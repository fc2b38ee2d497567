/* The tables of what each point asked of NFS servers. */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

void nfs_describe(xmlNode *root, const struct record *record);
void nfs_describe_kinds(xmlNode *root, const struct record *record);
