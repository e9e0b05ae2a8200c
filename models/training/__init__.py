"""Makes orbitd's models: simulation, training, export and evaluation."""
