"""Why a rollout did not pass, worked out by rule."""
