/* A library that a HIP double needs. It reaches the step DEPENDENCY, and makes the double HIP 6.3. */
#include "steer.h"

int dependency_version(void) {
    trace("DEPENDENCY");
    return 60342134;
}
