/* The ABS as an FMU. Its variables are the inputs and then the outputs. */
#include "abs.h"

#define VARIABLES (ABS_INPUTS + ABS_OUTPUTS)
#include "plain_fmu.h"

static int has_stepped;

static void begin(double *x) { has_stepped = 0; }

static void step(double *x, double dt) {
    float inputs[ABS_INPUTS], outputs[ABS_OUTPUTS];
    for (int i = 0; i < ABS_INPUTS; i++) inputs[i] = (float)x[i];
    abs_compute(inputs, outputs, has_stepped ? (uint32_t)(dt * 1e6 + 0.5) : 0, NULL);
    for (int i = 0; i < ABS_OUTPUTS; i++) x[ABS_INPUTS + i] = outputs[i];
    has_stepped = 1;
}
