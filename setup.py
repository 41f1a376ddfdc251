"""One tree for colcon and pip. There is no setup.cfg, so that `vdsim` lands in bin/ under both."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

ROOT = Path(__file__).resolve().parent
MANIFEST = ElementTree.parse(ROOT / "package.xml").getroot()
SHARE = "share/vdsim_ros"
WHEELS = "; sys_platform == 'linux' and platform_machine == 'x86_64'"


def files(folder: Path, pattern: str = "*") -> list[str]:
    return sorted(str(path.relative_to(ROOT)) for path in folder.glob(pattern) if path.is_file())


setup(
    name="vdsim_ros",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["vdsim_ros", "vdsim_ros.*"]),
    package_data={"": ["py.typed", "web/*", "*.msg", "*.j2", "*.xml", "library/*.[ch]"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/vdsim_ros"]),
        (SHARE, ["package.xml"]),
        (f"{SHARE}/launch", files(ROOT / "launch", "*.launch.py")),
        ("lib/vdsim_ros", files(ROOT / "scripts")),
        *(
            (f"{SHARE}/{folder.relative_to(ROOT)}", files(folder))
            for top in ("config", "examples", "firmware")
            for folder in (ROOT / top).glob("**/")
            if not {"__pycache__", "build"} & set(folder.relative_to(ROOT).parts)
        ),
    ],
    install_requires=[
        "attrs>=22.1",
        "beautifulsoup4>=4.10",
        "click>=8.1",
        "crccheck>=1.0",
        "jinja2>=3",
        "junitparser>=2.8",
        "matplotlib>=3.6",
        "lz4",
        "mcap>=1.5",
        "numba>=0.59",
        "numpy>=1.24",
        "psutil>=5.9",
        "Pillow>=9.1",
        "pymap3d>=2.9",
        "pyserial>=3.5",
        "PyYAML>=6",
        "rich>=13",
        "rosbags>=0.11",
        "scipy>=1.10",
        "tornado>=6.4",
        "transforms3d>=0.4.1",
        "ujson>=5.1",
        "zstandard",
    ],
    extras_require={
        "ros": [f"ros-jazzy-rclpy[fastrtps]{WHEELS}", f"ros-jazzy-common-interfaces{WHEELS}"],
        "can": ["python-can>=4.3", "cantools>=39"],
        "fmu": ["fmpy>=0.3.32"],
        "geotiff": ["rasterio>=1.3"],
        "gym": ["gymnasium>=1.1"],
        "mdf": ["asammdf>=8"],
        "nmea": ["pynmeagps>=1.0.40"],
        "cluster": ["dask[distributed]"],
        "lint": [
            "import-linter>=2.5",
            "mypy",
            "ruff",
            "types-psutil",
            "types-pyserial",
            "types-PyYAML",
            "types-ujson",
        ],
        "test": [
            "pytest<9",
            "pytest-xdist",
            "asammdf>=8",
            "pynmeagps>=1.0.40",
            "python-can>=4.3",
            "cantools>=39",
            "commonroad-vehicle-models",
            "dask[distributed]",
            "fmpy>=0.3.32",
            "embreex",
            "gymnasium>=1.1",
            "hypothesis",
            "mujoco",
            "playwright",
            "pythonfmu",
            "pythonfmu3",
            "rasterio>=1.3",
            "websocket-client",
        ],
    },
    entry_points={"console_scripts": ["vdsim = vdsim_ros.cli.main:main"]},
    zip_safe=False,
)
