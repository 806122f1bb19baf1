"""The drfold command."""
