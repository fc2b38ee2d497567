/* The launcher that starts the ranks: how to call it, and whether it worked. */
#pragma once

#include "config/base/text.h"

/* "mpiexec -n 3 -hosts a:2,b aiload-mpi", with a rank for each of `hosts`, in the form for this
 * program's MPI library. Plain aiload has none, and gives MPICH's. */
char *launch_command(const struct strings *hosts);
/* What to type in place of that under the other library; "" where the library is known. */
char *launch_alternative(const struct strings *hosts);

/* The variable which shows that a launcher started this process as one of several, although it
 * finds itself alone; NULL if there is none. */
const char *launch_sign_of_lost_ranks(void);
