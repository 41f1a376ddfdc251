/* With VDSIM_CLOCK_SEED, the system's randomness is a stream of that seed, and of the process's number. */
#include "clock.h"
#include <sys/random.h>

static uint64_t state;
static bool seeded;

/* SplitMix64, of Steele, Lea and Flood. */
static uint64_t draw(void) {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

void seed_randomness(void) {
    const char *seed = getenv("VDSIM_CLOCK_SEED");
    if (!(seeded = seed)) return;
    state = strtoull(seed, NULL, 10) + page->processes[me->process].number;
    state = draw();
}

bool fill_randomly(void *buffer, size_t size) {
    enter();
    for (size_t i = 0; seeded && i < size; i++) ((uint8_t *)buffer)[i] = draw();
    return seeded;
}

ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
    return fill_randomly(buffer, size) ? (ssize_t)size : REAL(getrandom)(buffer, size, flags);
}
int getentropy(void *buffer, size_t size) { return getrandom(buffer, size, 0) < 0 ? -1 : 0; }

/* std::random_device::_M_getval(), which would ask the processor. */
unsigned _ZNSt13random_device9_M_getvalEv(void *device) {
    unsigned value;
    return getrandom(&value, sizeof value, 0), value;
}
