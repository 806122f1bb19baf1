"""All-atom rebuild and OpenMM minimisation."""
