"""The ruler: config, cases and presets."""
