"""Engine, clutch, gearbox and differentials."""
