from hypothesis import HealthCheck, settings

# Seeded, so that a run is the same everywhere and false-alarm rates mean what they say.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
