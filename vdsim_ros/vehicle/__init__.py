"""The vehicle: tyres, drivetrain, suspension and body on a road, at four levels of detail."""
