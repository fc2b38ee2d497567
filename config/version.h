#pragma once

#define AILOAD_VERSION "0.1.0"
