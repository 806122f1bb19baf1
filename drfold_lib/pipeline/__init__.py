"""Settings, stages and the result folder."""
