# Drawn by docs/make_tracks.py. A car starts at the origin, facing east.
image: indoor_circuit.png
resolution: 0.050
origin: [-9.138, -1.484, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
