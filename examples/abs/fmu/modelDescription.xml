<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="abs" guid="vdsim-example-abs">
  <CoSimulation modelIdentifier="abs" canBeInstantiatedOnlyOncePerProcess="true">
    <SourceFiles><File name="abs.c"/><File name="abs_fmu.c"/></SourceFiles>
  </CoSimulation>
  <UnitDefinitions>
    <Unit name="m/s"><BaseUnit m="1" s="-1"/></Unit>
    <Unit name="m/s2"><BaseUnit m="1" s="-2"/></Unit>
    <Unit name="N.m"><BaseUnit kg="1" m="2" s="-2"/></Unit>
  </UnitDefinitions>
  <ModelVariables>
    <ScalarVariable name="pedal" valueReference="0" causality="input"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="accel" valueReference="1" causality="input"><Real unit="m/s2" start="0"/></ScalarVariable>
    <ScalarVariable name="speed_fl" valueReference="2" causality="input"><Real unit="m/s" start="0"/></ScalarVariable>
    <ScalarVariable name="speed_fr" valueReference="3" causality="input"><Real unit="m/s" start="0"/></ScalarVariable>
    <ScalarVariable name="speed_rl" valueReference="4" causality="input"><Real unit="m/s" start="0"/></ScalarVariable>
    <ScalarVariable name="speed_rr" valueReference="5" causality="input"><Real unit="m/s" start="0"/></ScalarVariable>
    <ScalarVariable name="active" valueReference="6" causality="output" initial="exact"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="torque_fl" valueReference="7" causality="output" initial="exact"><Real unit="N.m" start="0"/></ScalarVariable>
    <ScalarVariable name="torque_fr" valueReference="8" causality="output" initial="exact"><Real unit="N.m" start="0"/></ScalarVariable>
    <ScalarVariable name="torque_rl" valueReference="9" causality="output" initial="exact"><Real unit="N.m" start="0"/></ScalarVariable>
    <ScalarVariable name="torque_rr" valueReference="10" causality="output" initial="exact"><Real unit="N.m" start="0"/></ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs><Unknown index="7"/><Unknown index="8"/><Unknown index="9"/><Unknown index="10"/><Unknown index="11"/></Outputs>
  </ModelStructure>
</fmiModelDescription>
