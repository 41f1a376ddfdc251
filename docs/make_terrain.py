"""Write config/terrain/hills.png: python docs/make_terrain.py"""

from pathlib import Path

import numpy as np
from PIL import Image

PIXELS = 160

east, north = np.meshgrid(*[(np.arange(PIXELS) + 0.5) / PIXELS * 2 * np.pi] * 2)
heights = np.sin(2 * east) * np.cos(north) + 0.5 * np.sin(east + 3 * north + 1)
shares = (heights - heights.min()) / np.ptp(heights)
file = Path(__file__).resolve().parents[1] / "config" / "terrain" / "hills.png"
Image.fromarray(np.rint(shares[::-1] * 65535).astype(np.uint16)).save(file, optimize=True)
