"""A new tyre and a new check each take the three files that docs/architecture.md names."""

from helpers import PackageCopy

PROGRAM = """
import vdsim_ros

ego = {"model": {"base": "cart", "tire": {"model": "glue", "glue": {"hold": 9}}}, "level": "L1"}
ego["start"] = {"speed": 3}
steps = [{"command": {"ego": {"speed": 3, "steer": 0.1}}}]
scenario = {"duration_s": 0.5, "vehicles": {"ego": ego}, "steps": steps, "checks": [{"type": "drift", "max": 9}]}
runs = [vdsim_ros.run_scenario(scenario, {"vehicles.ego.model.tire.glue.hold": h}) for h in (9, 0.1)]
print(*(run.checks[0].value for run in runs))
"""


def test_a_new_tyre_and_a_new_check(tmp_path):
    package = PackageCopy(tmp_path)
    settings, records, models = (f"vehicle/tires/{n}.py" for n in ("settings", "records", "models"))
    glue = '@attr.define\nclass Glue:\n    hold: float = setting(1.0, "", "Per unit of slip")\n'
    package.insert(settings, "@attr.define\nclass TireParams", glue)
    package.insert(settings, "    lugre: LuGre", '    glue: Glue = group(Glue, "A tyre")\n')
    package.insert(settings, '"lugre"] = setting', '"glue", ')
    package.insert(settings, '    "file": (),', '    "glue": ("glue",),\n')
    package.insert(records, "class Bristles", "GLUE = 9\nclass Glue(Record):\n    hold: float\n")
    package.insert(records, "    lugre: Bristles", "    glue: Glue\n")
    forces = (
        "(model.glue.hold * contact.load * s for s in (contact.slip_ratio, -contact.slip_tangent))"
    )
    package.insert(
        models,
        "    if model.kind == LINEAR",
        f"    if model.kind == 9:\n        return *{forces}, 0.0\n",
    )
    package.insert("scenario/check_settings.py", '        "path_error",\n', '        "drift",\n')
    drift = '    "drift": Kind(_sampled("m", topics.truth, lambda odom: abs(odom.position[Y]))),\n'
    package.insert("checks/kinds.py", '    "path_error": Kind', drift)
    gripping, sliding = map(float, package.python("-c", PROGRAM, VDSIM_INTERPRET="1").split())
    assert gripping > 3 * sliding > 0
