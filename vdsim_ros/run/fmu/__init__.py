"""An FMU as a controller: FMI 2 and 3 co-simulation, by FMPy."""
