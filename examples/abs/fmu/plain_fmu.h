/* FMI 2 co-simulation around a law whose variables are all real numbers.
 *
 * Define VARIABLES, include this file, and write begin() and step(). A variable's value reference
 * is its index in x. The law may keep its own state in static variables, so there is one instance
 * for each process. */
#include <string.h>

#include "fmi2Functions.h"

static void begin(double *x);           /* give the parameters their start values */
static void step(double *x, double dt); /* read the inputs, and write the outputs */

static double variables[VARIABLES];

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }
void fmi2FreeInstance(fmi2Component c) {}

fmi2Status fmi2Reset(fmi2Component c) {
    memset(variables, 0, sizeof variables);
    begin(variables);
    return fmi2OK;
}

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *functions, fmi2Boolean visible,
                              fmi2Boolean logging) {
    fmi2Reset(variables);
    return variables;
}

fmi2Status fmi2GetReal(fmi2Component c, const fmi2ValueReference which[], size_t n, fmi2Real to[]) {
    for (size_t i = 0; i < n; i++) {
        if (which[i] >= VARIABLES) return fmi2Error;
        to[i] = variables[which[i]];
    }
    return fmi2OK;
}

fmi2Status fmi2SetReal(fmi2Component c, const fmi2ValueReference which[], size_t n,
                       const fmi2Real from[]) {
    for (size_t i = 0; i < n; i++) {
        if (which[i] >= VARIABLES) return fmi2Error;
        variables[which[i]] = from[i];
    }
    return fmi2OK;
}

fmi2Status fmi2DoStep(fmi2Component c, fmi2Real now, fmi2Real dt, fmi2Boolean forward) {
    step(variables, dt);
    return fmi2OK;
}

/* The standard wants every other function to be there too. */
#define NOTHING_TO_DO(name, ...) fmi2Status name(fmi2Component c, ##__VA_ARGS__) { return fmi2OK; }
#define UNSUPPORTED(name, ...) fmi2Status name(fmi2Component c, ##__VA_ARGS__) { return fmi2Error; }
#define SOME const fmi2ValueReference which[], size_t n
NOTHING_TO_DO(fmi2SetDebugLogging, fmi2Boolean on, size_t n, const fmi2String categories[])
NOTHING_TO_DO(fmi2SetupExperiment, fmi2Boolean a, fmi2Real b, fmi2Real t, fmi2Boolean d, fmi2Real e)
NOTHING_TO_DO(fmi2EnterInitializationMode)
NOTHING_TO_DO(fmi2ExitInitializationMode)
NOTHING_TO_DO(fmi2Terminate)
UNSUPPORTED(fmi2GetInteger, SOME, fmi2Integer x[])
UNSUPPORTED(fmi2GetBoolean, SOME, fmi2Boolean x[])
UNSUPPORTED(fmi2GetString, SOME, fmi2String x[])
UNSUPPORTED(fmi2SetInteger, SOME, const fmi2Integer x[])
UNSUPPORTED(fmi2SetBoolean, SOME, const fmi2Boolean x[])
UNSUPPORTED(fmi2SetString, SOME, const fmi2String x[])
UNSUPPORTED(fmi2GetFMUstate, fmi2FMUstate *s)
UNSUPPORTED(fmi2SetFMUstate, fmi2FMUstate s)
UNSUPPORTED(fmi2FreeFMUstate, fmi2FMUstate *s)
UNSUPPORTED(fmi2SerializedFMUstateSize, fmi2FMUstate s, size_t *n)
UNSUPPORTED(fmi2SerializeFMUstate, fmi2FMUstate s, fmi2Byte x[], size_t n)
UNSUPPORTED(fmi2DeSerializeFMUstate, const fmi2Byte x[], size_t n, fmi2FMUstate *s)
UNSUPPORTED(fmi2GetDirectionalDerivative, SOME, const fmi2ValueReference by[], size_t m,
            const fmi2Real seed[], fmi2Real x[])
UNSUPPORTED(fmi2SetRealInputDerivatives, SOME, const fmi2Integer order[], const fmi2Real x[])
UNSUPPORTED(fmi2GetRealOutputDerivatives, SOME, const fmi2Integer order[], fmi2Real x[])
UNSUPPORTED(fmi2CancelStep)
UNSUPPORTED(fmi2GetStatus, const fmi2StatusKind k, fmi2Status *x)
UNSUPPORTED(fmi2GetRealStatus, const fmi2StatusKind k, fmi2Real *x)
UNSUPPORTED(fmi2GetIntegerStatus, const fmi2StatusKind k, fmi2Integer *x)
UNSUPPORTED(fmi2GetBooleanStatus, const fmi2StatusKind k, fmi2Boolean *x)
UNSUPPORTED(fmi2GetStringStatus, const fmi2StatusKind k, fmi2String *x)
