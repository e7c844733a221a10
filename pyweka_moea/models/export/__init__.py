"""Models for other programs to run. docs/deploy.md describes what each export assumes."""
