import os

from hypothesis import HealthCheck, settings

os.environ.setdefault("MPLBACKEND", "Agg")

# HYPOTHESIS_PROFILE=deep searches much further, from fresh seeds.
shared = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **shared)
settings.register_profile("deep", max_examples=1000, derandomize=False, **shared)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
