"""Deployment configuration. `python -m deploy.generate` writes the generated files."""
