#pragma once

#define AILOAD_VERSION "0.2.0"
