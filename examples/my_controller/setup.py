from setuptools import setup

setup(
    name="my_controller",
    version="0.0.1",
    packages=["my_controller"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/my_controller"]),
        ("share/my_controller", ["package.xml"]),
        ("share/my_controller/launch", ["launch/lane.launch.py"]),
        ("share/my_controller/scenarios", ["scenarios/lane.yaml"]),
    ],
    extras_require={"test": ["pytest"]},
)
